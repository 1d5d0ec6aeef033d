// Cases to and from text. One table gives each key both directions.
#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <set>

#include "cases/case.hpp"
#include "cases/literal.hpp"
#include "cases/printable.hpp"
#include "cases/words.hpp"
#include "core/text.hpp"

namespace flipfold::conformance {
namespace {

using detail::refuse;
using Text = std::optional<std::string>;
using Word = std::string_view;

constexpr std::size_t max_case_bytes = std::size_t{1} << 20;
constexpr std::int64_t max_literal_bytes = std::int64_t{64} << 20;
/// Each can cost a pass over the array.
constexpr int max_repeated_plants = 16;
constexpr std::int64_t max_segments = std::int64_t{1} << 40;

enum class For : std::uint8_t { any, reverse, reduction };

struct Key {
  Word name;
  For applies;
  bool is_flag;
  std::function<void(Case&, Word)> read;
  std::function<Text(const Case&)> write;  ///< Nothing if the case has the default.
};

std::string show(const Index& list) {
  return list.empty() ? "none" : fmt::format("{}", fmt::join(list, ","));
}
std::string show(Range range) { return fmt::format("{}:{}", range.start, range.stop); }
std::string show(const Scalar& scalar) { return to_string(scalar); }
std::string show(std::int64_t number) { return std::to_string(number); }
std::string show(double number) { return fmt::format("{}", number); }
std::string show(DType type) { return std::string(name(type)); }
std::string show(UserOperator user) { return std::string(name(user)); }

Text unless_default(bool is_default, Word text) { return is_default ? Text() : Text(text); }

template <class T>
Key optional_key(Word name, For applies, std::optional<T> Case::* member, T (*parse)(Word, Word)) {
  return {name, applies, false, [=](Case& c, Word text) { c.*member = parse(name, text); },
          [=](const Case& c) {
            const std::optional<T>& value = c.*member;
            return value ? Text(show(*value)) : Text();
          }};
}

Key flag(Word name, For applies, bool Case::* member) {
  return {name, applies, true, [=](Case& c, Word) { c.*member = true; },
          [=](const Case& c) { return unless_default(!(c.*member), ""); }};
}

Key form(Word name, For applies, Form chosen) {
  return {name, applies, true,
          [=](Case& c, Word) {
            if (c.form != Form::into) refuse("a case takes only one of inplace, alloc and shared");
            c.form = chosen;
          },
          [=](const Case& c) { return unless_default(c.form != chosen, ""); }};
}

Key strides(Word name, Placement Case::* side) {
  return {name, For::any, false,
          [=](Case& c, Word text) { (c.*side).strides = parse_list(name, text); },
          [=](const Case& c) {
            const std::optional<Index>& list = (c.*side).strides;
            return list ? Text(show(*list)) : Text();
          }};
}

Key offset(Word name, Placement Case::* side) {
  return {
      name, For::any, false,
      [=](Case& c, Word text) {
        (c.*side).offset = parse_integer(name, text);
        if ((c.*side).offset < 0) refuse(name, " is ", text, ", but must not be negative");
      },
      [=](const Case& c) { return unless_default((c.*side).offset == 0, show((c.*side).offset)); }};
}

UserOperator parse_operator(Word key, Word text) {
  return static_cast<UserOperator>(parse_name(key, text, user_operator_names));
}

void read_version(Case& /*c*/, Word text) {
  if (text != "1") {
    refuse("v is ", quote(text), ", but this flipfold reads case lines of version 1");
  }
}

/// A few characters can stand for a large opaque element.
std::vector<Word> split_literals(Word key, const Case& c, Word text) {
  std::vector<Word> literals = split(text, ", ");
  if (std::ssize(literals) * c.element.size > max_literal_bytes)
    refuse(key, " has ", literals.size(), " elements of ", c.element.size,
           " bytes, but the limit is ", max_literal_bytes, " bytes in all");
  return literals;
}

void read_data(Case& c, Word text) {
  for (const Word literal : split_literals("data", c, text)) {
    parse_literal("data", literal, c.element);
    c.data.emplace_back(literal);
  }
  if (c.data.empty()) refuse("data is empty, but must list at least one element");
}

std::int64_t parse_at_least(Word key, Word text, std::int64_t least) {
  const std::int64_t number = parse_integer(key, text);
  if (number < least) refuse(key, " is ", text, ", but the least is ", least);
  return number;
}

using SideMember = std::optional<Side> Case::*;

/// One of a side's keys. They may come in any order, so each makes the side if there is none.
Key side_key(Word name, SideMember member, const auto& read, const auto& write) {
  return {name, For::reduction, false,
          [=](Case& c, Word text) {
            std::optional<Side>& side = c.*member;
            read(c, side ? *side : side.emplace(), text);
          },
          [=](const Case& c) {
            const std::optional<Side>& side = c.*member;
            return side ? write(*side) : Text();
          }};
}

Key side_elements(Word name, SideMember member) {
  const auto read = [=](const Case& c, Side& side, Word text) {
    if (std::ranges::count(values_names, detail::lowercase(text)) != 0) {
      side.values = static_cast<Values>(parse_name(name, text, values_names));
      return;
    }
    for (const Word literal : split_literals(name, c, text)) {
      parse_literal(name, literal, member == &Case::where ? Element(DType::boolean) : c.element);
      side.data.emplace_back(literal);
    }
    if (side.data.empty()) refuse(name, " is empty, but must list at least one element");
  };
  return side_key(name, member, read, [](const Side& side) {
    return side.data.empty() ? Text(values_names[static_cast<std::size_t>(side.values)])
                             : Text(fmt::format("{}", fmt::join(side.data, ",")));
  });
}

Key side_list(Word name, SideMember member, const auto& list_of) {
  return side_key(
      name, member,
      [=](const Case&, Side& side, Word text) { list_of(side) = parse_list(name, text); },
      [=](Side side) {
        const std::optional<Index>& list = list_of(side);
        return list ? Text(show(*list)) : Text();
      });
}

Key side_number(Word name, SideMember member, std::int64_t least, const auto& number_of) {
  return side_key(
      name, member,
      [=](const Case&, Side& side, Word text) {
        number_of(side) = parse_at_least(name, text, least);
      },
      [=](Side side) { return unless_default(number_of(side) == least, show(number_of(side))); });
}

void read_segments(Case& c, Word text) {
  for (const Word piece : split(text, ", []()")) {
    const std::size_t mark = piece.find_first_of("/~");
    Cut& cut = c.segments.emplace_back(Cut{parse_integer("segments", piece.substr(0, mark))});
    if (mark == Word::npos) continue;
    if (c.segments.size() == 1) refuse("segments starts with ", quote(piece), ", not one offset");
    cut.count = parse_at_least("a count of segments", piece.substr(mark + 1), 1);
    cut.is_uneven = piece[mark] == '~';
    if (cut.count > max_segments || std::max(cut.stop, c.segments.end()[-2].stop) > max_segments ||
        std::min(cut.stop, c.segments.end()[-2].stop) < 0)
      refuse("segments has ", quote(piece), ", but its count and ends must be from 0 to 2^40");
  }
  if (c.segments.empty()) refuse("segments is empty, but must list at least one offset");
}

Text write_segments(const Case& c) {
  std::vector<std::string> pieces;
  pieces.reserve(c.segments.size());
  for (const Cut& cut : c.segments) {
    pieces.push_back(show(cut.stop));
    if (cut.count != 1) pieces.back() += (cut.is_uneven ? "~" : "/") + show(cut.count);
  }
  return unless_default(pieces.empty(), fmt::format("{}", fmt::join(pieces, ",")));
}

void read_masked(Case& c, Word text) {
  parse_literal("masked", text, c.element);
  c.masked = text;
}

void read_plants(Case& c, Word text) {
  int repeated = 0;
  for (const Word plant : split_literals("plant", c, text)) {
    const auto parts = split(plant, ":");
    if (parts.size() != 2 && parts.size() != 3)
      refuse("plant has ", quote(plant), ", but takes POSITION:VALUE pairs, each with any :STEP");
    const std::int64_t position = parse_integer("plant", parts[0]);
    if (position < 0 || position >= element_count(c.shape)) {
      refuse("plant has position ", position, ", but there are ", element_count(c.shape),
             " elements");
    }
    parse_literal("plant", parts[1], c.element);
    const std::int64_t step = parts.size() == 3 ? parse_integer("plant", parts[2]) : 0;
    if (parts.size() == 3 && step < 1) refuse("plant has the step ", step, ", but the least is 1");
    if (step != 0 && ++repeated > max_repeated_plants)
      refuse("plant has more than ", max_repeated_plants, " steps, which is the limit");
    c.plants.push_back({position, std::string(parts[1]), step});
  }
}

Text write_plants(const Case& c) {
  std::vector<std::string> pairs;
  pairs.reserve(c.plants.size());
  for (const Plant& plant : c.plants) {
    pairs.push_back(fmt::format("{}:{}", plant.position, plant.literal));
    if (plant.step != 0) pairs.back() += fmt::format(":{}", plant.step);
  }
  return unless_default(pairs.empty(), fmt::format("{}", fmt::join(pairs, ",")));
}

const std::vector<Key>& keys() {
  constexpr auto shape_of = [](Side& side) -> auto& { return side.shape; };
  constexpr auto strides_of = [](Side& side) -> auto& { return side.placement.strides; };
  constexpr auto offset_of = [](Side& side) -> auto& { return side.placement.offset; };
  constexpr auto run_of = [](Side& side) -> auto& { return side.run; };
  static const std::vector<Key> table{
      {"v", For::any, false, read_version, [](const Case&) { return Text(); }},
      optional_key("dims", For::any, &Case::dims, parse_list),
      optional_key("range", For::reverse, &Case::range, parse_range),
      {"map", For::reduction, false, [](Case& c, Word text) { c.map = parse_map("map", text); },
       [](const Case& c) { return unless_default(c.map == Map::identity, name(c.map)); }},
      optional_key("init", For::reduction, &Case::init, parse_scalar),
      optional_key("dtype", For::reduction, &Case::dtype, parse_dtype),
      optional_key("correction", For::reduction, &Case::correction, parse_real),
      side_elements("where", &Case::where),
      side_number("where_run", &Case::where, 1, run_of),
      side_list("where_shape", &Case::where, shape_of),
      side_list("where_strides", &Case::where, strides_of),
      side_number("where_offset", &Case::where, 0, offset_of),
      side_elements("weights", &Case::weights),
      side_number("weights_run", &Case::weights, 1, run_of),
      side_list("weights_shape", &Case::weights, shape_of),
      side_list("weights_strides", &Case::weights, strides_of),
      side_number("weights_offset", &Case::weights, 0, offset_of),
      {"segments", For::reduction, false, read_segments, write_segments},
      optional_key("operator", For::reduction, &Case::user, parse_operator),
      optional_key("group", For::reduction, &Case::group, parse_list),
      strides("strides", &Case::source),
      offset("offset", &Case::source),
      optional_key("out_type", For::any, &Case::out_type, parse_dtype),
      optional_key("out_shape", For::any, &Case::out_shape, parse_list),
      strides("out_strides", &Case::destination),
      offset("out_offset", &Case::destination),
      optional_key("items_per_thread", For::any, &Case::items_per_thread, parse_integer),
      optional_key("block_size", For::any, &Case::block_size, parse_integer),
      optional_key("threads", For::any, &Case::threads, parse_integer),
      {"values", For::any, false,
       [](Case& c, Word text) {
         c.values = static_cast<Values>(parse_name("values", text, values_names));
       },
       [](const Case& c) {
         return unless_default(c.values == Values::random,
                               values_names[static_cast<std::size_t>(c.values)]);
       }},
      {"seed", For::any, false, [](Case& c, Word text) { c.seed = parse_unsigned("seed", text); },
       [](const Case& c) { return unless_default(c.seed == 0, std::to_string(c.seed)); }},
      {"data", For::any, false, read_data,
       [](const Case& c) {
         return unless_default(c.data.empty(), fmt::format("{}", fmt::join(c.data, ",")));
       }},
      {"run", For::any, false, [](Case& c, Word text) { c.run = parse_at_least("run", text, 1); },
       [](const Case& c) { return unless_default(c.run == 1, show(c.run)); }},
      optional_key("rows", For::reduction, &Case::rows, parse_range),
      flag("cancelling", For::reduction, &Case::cancelling),
      {"plant", For::any, false, read_plants, write_plants},
      {"masked", For::reduction, false, read_masked, [](const Case& c) { return c.masked; }},
      flag("keepdims", For::reduction, &Case::keepdims),
      flag("skip_nan", For::reduction, &Case::skip_nan),
      flag("indices", For::reduction, &Case::indices),
      flag("exact", For::reduction, &Case::exact),
      flag("batch_invariant", For::reduction, &Case::batch_invariant),
      form("inplace", For::reverse, Form::in_place),
      form("alloc", For::any, Form::allocating),
      form("shared", For::any, Form::shared),
      flag("tight", For::any, &Case::tight),
      flag("twice", For::any, &Case::twice),
  };
  return table;
}

const Key& find_key(Word name) {
  std::vector<Word> names;
  for (const Key& key : keys()) names.push_back(key.name);
  return keys()[parse_name("a key", name, names)];
}

/// Splits at white space, but not inside brackets, or between a comma and a number.
std::vector<Word> split_words(Word line) {
  std::vector<Word> words;
  std::size_t start = 0;
  bool inside = false;
  for (std::size_t i = 0; i <= line.size(); ++i) {
    const char c = i < line.size() ? line[i] : '\n';
    inside = c == '[' || c == '(' || (inside && c != ']' && c != ')' && i < line.size());
    if (inside || Word(" \t\r\n").find(c) == Word::npos) continue;
    const bool list_goes_on = i > start && line[i - 1] == ',' && i + 1 < line.size() &&
                              Word("+-0123456789").find(line[i + 1]) != Word::npos;
    if (list_goes_on && c == ' ') continue;
    if (i > start) words.push_back(line.substr(start, i - start));
    start = i + 1;
  }
  return words;
}

void check_user_operator(const Case& c) {
  if (c.op != Op::prod || c.element.dtype != DType::opaque || c.map != Map::identity || c.dtype ||
      c.out_type || c.exact) {
    refuse("operator is for prod of a type bytesN, with no map, dtype, out_type or exact");
  }
  if (has_selection(c) || c.correction || c.batch_invariant) {
    refuse(
        "operator takes no correction, skip_nan, where, weights, segments, indices or "
        "batch_invariant");
  }
  const auto* const init = c.init ? std::get_if<std::int64_t>(&c.init->value()) : nullptr;
  if (c.init && (init == nullptr || *init < 0 || *init > 255)) {
    refuse("init is ", show(*c.init), ", but with an operator it is an integer from 0 to 255");
  }
}

void check_group(const Case& c) {
  const Index& group = *c.group;
  if (group.empty() || group.size() > 3 || *std::min_element(group.begin(), group.end()) < 1) {
    refuse("group is ", show(group), ", but takes one to three extents, each at least 1");
  }
  if (!c.user || gives_u64(c.user) || c.shape.size() != 2 || c.dims != Index{1} ||
      c.form != Form::into || c.keepdims || c.items_per_thread || c.block_size) {
    refuse(
        "group is for a matrix with dims=1 and operator=affine or tally, and takes no keepdims, "
        "alloc, shared, items_per_thread or block_size");
  }
}

void check_sides(const Case& c, const std::set<Word>& keys) {
  for (const auto& [name, member] : sides) {
    if (!(c.*member)) continue;
    if (!keys.contains(name))
      refuse("the ", name, "_ keys describe ", name, ", which is not given");
    const Case side = side_as_source(c, member);
    if (std::any_of(side.shape.begin(), side.shape.end(), [](auto extent) { return extent < 0; }))
      refuse("a shape has a negative extent");
    if (side.source.strides && side.source.strides->size() != side.shape.size()) {
      refuse(name, "_strides is ", show(*side.source.strides), ", but its rank is ",
             side.shape.size());
    }
  }
  if (c.masked && !c.where) refuse("masked is for the elements that where leaves out; give where");
}

void check_rows(const Case& c) {
  if (!c.rows) refuse("cancelling describes rows, which is not given");
  if (c.rows->start < 0 || c.rows->start >= c.rows->stop)
    refuse("rows is ", show(*c.rows), ", but takes a START from 0, and a STOP above it");
  if (c.cancelling && !is_float(c.element.dtype)) refuse("cancelling is for real floats");
}

void check_consistent(const Case& c) {
  if (c.rows || c.cancelling) check_rows(c);
  if (c.user) check_user_operator(c);
  if (c.group) check_group(c);
  if (std::any_of(c.shape.begin(), c.shape.end(), [](auto extent) { return extent < 0; }) ||
      (c.out_shape && std::any_of(c.out_shape->begin(), c.out_shape->end(),
                                  [](auto extent) { return extent < 0; }))) {
    refuse("a shape has a negative extent");
  }
  if (c.source.strides && c.source.strides->size() != c.shape.size()) {
    refuse("strides is ", show(*c.source.strides), ", but the rank is ", c.shape.size());
  }
  const std::size_t out_rank = destination_shape(c).size();
  if (c.destination.strides && c.destination.strides->size() != out_rank) {
    refuse("out_strides is ", show(*c.destination.strides), ", but the result's rank is ",
           out_rank);
  }
  const bool describes_destination =
      c.destination.strides || c.destination.offset != 0 || c.out_shape || c.out_type;
  if (describes_destination && (c.form == Form::in_place || c.form == Form::allocating)) {
    refuse("the out_ keys describe a destination, which inplace and alloc do not have");
  }
}

}  // namespace

Case parse_case(std::string_view line) {
  if (line.size() > max_case_bytes)
    refuse("case has ", line.size(), " characters, but the limit is ", max_case_bytes);
  if (const std::string odd = find_look_alike(line); !odd.empty())
    refuse("case has ", odd, "; retype it with plain spaces and hyphens");
  const std::vector<Word> words = split_words(line);
  const std::size_t bracket = words.size() < 2 ? Word::npos : words[1].find('[');
  if (bracket == Word::npos) {
    refuse("case is ", quote(line), ", but must start with OP TYPE[SHAPE], as in 'sum f32[8,3]'");
  }
  Case c;
  c.op = parse_op_or_reverse("an operator other than reverse", words[0]);
  c.element = parse_element("type", words[1].substr(0, bracket));
  c.shape = parse_list("shape", words[1].substr(bracket));

  std::set<Word> seen;
  for (const Word word : std::span(words).subspan(2)) {
    const std::size_t equals = word.find('=');
    const Key& key = find_key(word.substr(0, equals));
    if (!seen.insert(key.name).second) refuse(key.name, " is given twice");
    if (key.is_flag != (equals == Word::npos)) {
      refuse(key.name, key.is_flag ? " takes no value" : " needs a value, after an =");
    }
    if (key.applies == (c.op ? For::reverse : For::reduction)) {
      refuse(key.name, " does not apply to ", words[0]);
    }
    key.read(c, key.is_flag ? "" : word.substr(equals + 1));
  }
  check_consistent(c);
  check_sides(c, seen);
  return c;
}

std::string to_string(const Case& c) {
  std::string line = fmt::format("{} {}[{}]", c.op ? name(*c.op) : "reverse", to_string(c.element),
                                 fmt::join(c.shape, ","));
  for (const Key& key : keys()) {
    if (const Text value = key.write(c)) {
      line += fmt::format(" {}{}{}", key.name, key.is_flag ? "" : "=", *value);
    }
  }
  return line;
}

}  // namespace flipfold::conformance
