#include "report/markdown_writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "report/html_writer.hpp"

namespace flipfold::conformance::report {
namespace {

/// On one line, and with nothing that would start markup, a link, an emoji or a mention. Character
/// references work in a table's cell and in an element alike.
std::string escaped(std::string_view text) {
  const std::string html = escape_html(text);
  std::string safe;
  for (std::size_t i = 0; i < html.size(); ++i) {
    const char c = html[i];
    const std::string_view before = std::string_view(html).substr(0, i);
    const std::string_view after = std::string_view(html).substr(i + 1);
    const auto is_letter = [](char one) {
      return std::isalnum(static_cast<unsigned char>(one)) != 0;
    };
    const bool in_word = i > 0 && is_letter(html[i - 1]) && !after.empty() && is_letter(after[0]);
    if (c == '\n' || c == '\t') {
      safe += ' ';
    } else if (std::string_view("\\`*[]|~$").find(c) != std::string_view::npos ||
               (c == '_' && !in_word) || (c == ':' && after.starts_with('/')) ||
               (c == '.' && before.ends_with("www")) || (i == 0 && (c == '-' || c == '+'))) {
      safe += fmt::format("&#{};", static_cast<int>(c));
    } else if (c == '#' || (c == '@' && (!in_word || after.find('.') != std::string_view::npos))) {
      safe += fmt::format("&#{};&#8203;", static_cast<int>(c));  // A space of no width.
    } else {
      safe += c;
    }
  }
  return safe;
}

bool is_plain_code(std::string_view text) {
  return !text.empty() && std::all_of(text.begin(), text.end(), [](unsigned char c) {
    return c >= ' ' && c < 127 &&
           std::string_view("`|<\\").find(static_cast<char>(c)) == std::string_view::npos;
  });
}

std::string markdown_of(const Line& line) {
  std::string text;
  for (const Span& span : line) {
    if (span.text.empty()) continue;
    if (span.style == Style::code) {
      text += is_plain_code(span.text) ? "`" + span.text + "`"
                                       : "<code>" + escaped(span.text) + "</code>";
    } else if (span.style == Style::strong || span.style == Style::bad) {
      text += "**" + escaped(span.text) + "**";
    } else {
      text += escaped(span.text);
    }
  }
  return text;
}

}  // namespace

MarkdownWriter::MarkdownWriter(const std::string& title) : text_("## " + escaped(title) + "\n") {}

void MarkdownWriter::heading(int level, const std::string& text, const std::string& /*anchor*/) {
  text_ += fmt::format("\n{:#<{}} {}\n", "", level + 1, escaped(text));
}

void MarkdownWriter::paragraph(const Line& line) { text_ += "\n" + markdown_of(line) + "\n"; }

void MarkdownWriter::table(const Table& table) {
  std::string rule = "|";
  text_ += "\n|";
  for (const std::string& head : table.heads) {
    text_ += " " + escaped(head) + " |";
    rule += table.look == Table::Look::figures && rule.size() > 1 ? "--:|" : "---|";
  }
  text_ += "\n" + rule + "\n";
  for (const std::vector<Cell>& row : table.rows) {
    text_ += "|";
    for (const Cell& cell : row) {
      text_ += " " + markdown_of(cell.first);
      text_ +=
          (cell.second.empty() ? "" : "<br><sub>" + markdown_of(cell.second) + "</sub>") + " |";
    }
    text_ += "\n";
  }
}

// A fence could be closed by its own text, and not every renderer agrees on how.
void MarkdownWriter::listing(const std::string& text) {
  if (is_plain_code(text)) {
    text_ += "\n```text\n" + text + "\n```\n";
    return;
  }
  text_ += "\n<pre>";
  for (const char c : escape_html(text)) text_ += c == '\n' ? "&#10;" : std::string(1, c);
  text_ += "</pre>\n";
}

void MarkdownWriter::open_fold(const std::string& title) {
  text_ += "\n<details><summary>" + escaped(title) + "</summary>\n";
}

void MarkdownWriter::close_fold() { text_ += "\n</details>\n"; }

}  // namespace flipfold::conformance::report
