#include "core/device_text.hpp"

#include <algorithm>
#include <iomanip>
#include <map>
#include <mutex>
#include <span>
#include <vector>

#include "core/text.hpp"
#include "flipfold/custom_erased.hpp"

namespace flipfold::detail {
namespace {

using Word = std::string_view;

constexpr Word prefix = "ff_user_";
constexpr Word layout_check = "ff_layout_differs";

struct Token {
  Word text;
  bool spaced;  ///< White space came before it.
};
using Tokens = std::span<const Token>;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return c == '_' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z'); }

bool is_one_of(Word word, std::initializer_list<Word> words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

/// Into names, numbers and single characters. The preprocessor has left no comment or line break.
std::vector<Token> tokenise(Word body) {
  std::vector<Token> tokens;
  for (std::size_t start = 0, end = 0; start < body.size(); start = end) {
    end = start + 1;
    if (body[start] == ' ') continue;
    const bool number =
        is_digit(body[start]) || (body[start] == '.' && end < body.size() && is_digit(body[end]));
    const auto continues_number = [&](char c) {
      return c == '.' ||
             ((c == '+' || c == '-') && is_one_of(body.substr(end - 1, 1), {"e", "E", "p", "P"}));
    };
    while (
        (number || is_letter(body[start])) && end < body.size() &&
        (is_letter(body[end]) || is_digit(body[end]) || (number && continues_number(body[end])))) {
      ++end;
    }
    tokens.push_back({body.substr(start, end - start), start > 0 && body[start - 1] == ' '});
  }
  return tokens;
}

/// The keyword, or a literal of that type.
bool is_double(const Token& token) {
  const Word word = token.text;
  if (word.size() < 2 || (!is_digit(word[0]) && word[0] != '.')) return word == "double";
  const bool hex = word[1] == 'x' || word[1] == 'X';
  return word.find_first_of(hex ? "pP" : ".eE") != Word::npos && (word.back() | 0x20) != 'f';
}

/// A token as a device is to see it.
std::string spelled(Word word) {
  static const std::map<Word, Word> renamed{{"int8_t", "i8"},
                                            {"int16_t", "i16"},
                                            {"int32_t", "i32"},
                                            {"int64_t", "i64"},
                                            {"uint8_t", "u8"},
                                            {"uint16_t", "u16"},
                                            {"uint32_t", "u32"},
                                            {"uint64_t", "u64"},
                                            {"INFINITY", "f32_from_bits(0x7f800000)"},
                                            {"NAN", "f32_from_bits(0x7fc00000)"}};
  if (const auto found = renamed.find(word); found != renamed.end())
    return std::string(found->second);
  std::string text(word);
  if (is_digit(word[0])) {  // OpenCL's `long long` has 128 bits.
    const std::size_t at = std::min(text.find("ll"), text.find("LL"));
    return at == Word::npos ? text : text.erase(at, 1);
  }
  const bool stays =
      !is_letter(word[0]) ||
      is_one_of(word, {"bool",   "break",   "case",     "const",  "continue", "default", "do",
                       "double", "else",    "enum",     "false",  "float",    "for",     "if",
                       "int",    "return",  "short",    "signed", "sizeof",   "struct",  "switch",
                       "true",   "typedef", "unsigned", "void",   "while"}) ||
      is_one_of(word,
                {"ceil", "exp", "fabs", "floor", "fmax", "fmin", "isinf", "isnan", "log", "sqrt"});
  return stays ? text : concat(prefix, word);
}

/// As a type, with no `const`.
std::string spelled(Tokens tokens) {
  std::string text;
  for (const Token& token : tokens) {
    if (!is_one_of(token.text, {"const", "static", "inline"})) text += spelled(token.text) + " ";
  }
  return text;
}

Tokens::iterator find(Tokens tokens, std::initializer_list<Word> words) {
  return std::find_if(tokens.begin(), tokens.end(),
                      [&](const Token& one) { return is_one_of(one.text, words); });
}

class Translator {
 public:
  Translator(Word name, Word body, const Signature& signature)
      : signature_(signature), tokens_(tokenise(body)) {
    text_.name = name;
    text_.commutative = signature.commutative;
    std::erase_if(tokens_, [](const Token& token) { return token.text == "FLIPFOLD_FINISH"; });
  }

  DeviceText run() {
    // These would compile, and might mean something else than they do on the host.
    if (const auto odd = find(tokens_, {"char", "long", "size_t", "'", "\""});
        odd != Tokens(tokens_).end()) {
      refuse(
          text_.name, " has `", odd->text,
          "`, which is not the same on every device; use types of a fixed width, such as int64_t");
    }
    text_.uses_f64 = std::any_of(tokens_.begin(), tokens_.end(), is_double);
    text_.code = concat("#line 1 \"", text_.name, "\"\n");
    for (Tokens rest = tokens_; !rest.empty();) rest = rest.subspan(add_declaration(rest));
    if (text_.combine.empty()) refuse(text_.name, " has no function `combine` that is plain C");
    if (text_.lift.empty()) {
      text_.x_type = text_.y_type = text_.total_type;
      text_.lift = "(x)";
    }
    if (!signature_.finishes) {
      text_.result_type = text_.total_type;
      text_.finish = "(total)";
    }
    if (text_.finish.empty()) refuse(text_.name, " has no function `finish` that is plain C");
    text_.code += "\n#line 1 \"flipfold\"\n";
    check_layout(text_.x_type, signature_.x, "x");
    check_layout(text_.y_type, signature_.y, "y");
    check_layout(text_.total_type, signature_.total, "total");
    if (signature_.finishes) check_layout(text_.result_type, signature_.finished, "result");
    return text_;
  }

 private:
  /// Adds the first declaration, and returns its length.
  std::size_t add_declaration(Tokens tokens) {
    const auto mark = find(tokens, {"(", "{", ";", "="});
    const bool function = mark != tokens.end() && mark != tokens.begin() && mark->text == "(";
    if (function) {
      read_signature(tokens.first(mark - tokens.begin()), {mark + 1, find(tokens, {")"})});
      text_.code += "FUNCTION ";
    } else if (tokens.size() > 2 && tokens[0].text == "struct" && tokens[2].text == "{") {
      text_.code +=
          concat("typedef struct ", spelled(tokens[1].text), " ", spelled(tokens[1].text), "; ");
    }
    int braces = 0;
    int parentheses = 0;
    for (std::size_t i = 0; i < tokens.size(); ++i) {
      const Word word = tokens[i].text;
      braces += word == "{" ? 1 : word == "}" ? -1 : 0;
      parentheses += word == "(" ? 1 : word == ")" ? -1 : 0;
      add(tokens[i], braces == 0 && is_one_of(word, {"static", "inline"}));
      const bool last = braces == 0 && word == (function ? "}" : ";");
      const bool opens_block = word == "{" && i > 0 && tokens[i - 1].text == ")";
      if (last || opens_block || (word == ";" && parentheses == 0)) end_line();
      if (last) return i + 1;
    }
    return tokens.size();
  }

  /// `head` is a function's result type and its name.
  void read_signature(Tokens head, Tokens parameters) {
    const Word name = head.back().text;
    if (name == "combine") {
      text_.combine = spelled(name);
      text_.total_type = spelled(head.first(head.size() - 1));
    }
    if (name == "finish") {
      text_.finish = concat(spelled(name), "(total)");
      text_.result_type = spelled(head.first(head.size() - 1));
    }
    if (name != "map" || parameters.empty()) return;
    const auto comma = find(parameters, {","});
    const bool two = comma != parameters.end();
    text_.x_type = spelled(Tokens(parameters.begin(), comma - 1));
    text_.y_type = two ? spelled(Tokens(comma + 1, parameters.end() - 1)) : text_.x_type;
    text_.lift = concat(spelled(name), two ? "(x, y)" : "(x)");
  }

  void add(const Token& token, bool only_listed) {
    const char* const space = token.spaced && !text_.listing.ends_with('\n') ? " " : "";
    text_.listing += concat(space, token.text);
    if (!only_listed) text_.code += space + spelled(token.text);
  }

  void end_line() {
    text_.listing += '\n';
    text_.code += '\n';
  }

  /// With one size and one alignment, C and C++ put the same members at the same offsets.
  void check_layout(const std::string& type, const ValueType& host, Word role) {
    text_.code += concat("typedef struct { u8 first; ", type, "value; } ff_aligned_", role, ";\n",
                         "typedef u8 ", layout_check, "_", role, "[sizeof(", type,
                         ") == ", host.size(), " && sizeof(ff_aligned_", role,
                         ") == ", host.size() + host.alignment, " ? 1 : -1];\n");
  }

  const Signature& signature_;
  std::vector<Token> tokens_;
  DeviceText text_;
};

}  // namespace

const DeviceText& translate(std::string_view name, std::string_view body,
                            const Signature& signature) {
  static std::mutex mutex;
  static auto* const texts = new std::map<std::string, DeviceText>;  // It outlives every device.
  DeviceText text = Translator(name, body, signature).run();
  const std::scoped_lock lock(mutex);
  const std::string key = concat(text.commutative, text.code);
  return texts->try_emplace(key, std::move(text)).first->second;
}

void DeviceText::blame(std::string log, std::string_view device) const {
  for (std::size_t at = 0; (at = log.find(prefix, at)) != Word::npos;) log.erase(at, prefix.size());
  const bool in_user_lines =
      log.find(name + ":") != Word::npos || log.find(name + "(") != Word::npos;
  if (!in_user_lines && log.find(layout_check) != Word::npos) {
    throw Unsupported(concat(name, " has a type whose size or alignment on ", device,
                             " is not what it is on the host, as #pragma pack can make it"));
  }
  std::string lines;
  std::istringstream stream(listing);
  int number = 0;
  for (std::string line; std::getline(stream, line);)
    lines += concat(std::setw(4), ++number, " | ", line, "\n");
  throw DeviceError(concat(name, " is not in the C that ", device, " takes:\n", lines, log));
}

}  // namespace flipfold::detail
