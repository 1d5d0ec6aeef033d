#include "report/html_writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "cases/printable.hpp"
#include "report_text.hpp"

namespace flipfold::conformance::report {
namespace {

constexpr std::array style_classes{"", "", "", "faint", "good", "bad", "even", "caution", "absent"};
constexpr std::array look_classes{"figures", "words", "matrix", "cards"};

std::string html_of(const Span& span) {
  std::string html = escape_html(span.text);
  if (span.style == Style::code) {
    html = "<code>" + html + "</code>";
  } else if (span.style == Style::strong) {
    html = "<strong>" + html + "</strong>";
  } else if (span.style != Style::plain) {
    html = fmt::format(R"(<span class="{}">{}</span>)",
                       style_classes[static_cast<std::size_t>(span.style)], html);
  }
  return span.anchor.empty()
             ? html
             : fmt::format(R"(<a href="#{}">{}</a>)", escape_html(span.anchor), html);
}

std::string html_of(const Line& line) {
  std::string html;
  for (const Span& span : line) html += html_of(span);
  return html;
}

std::string html_of(const Cell& cell) {
  std::string html = html_of(cell.first);
  if (cell.bar) {
    html += fmt::format(R"(<span class="meter"><span style="width:{:.1f}%"></span></span>)",
                        100 * std::clamp(*cell.bar, 0.0, 1.0));
  }
  return cell.second.empty() ? html : html + "<small>" + html_of(cell.second) + "</small>";
}

}  // namespace

std::string escape_html(std::string_view text) {
  std::string safe;
  for (const char c : printable(text)) {
    safe += c == '<'   ? "&lt;"
            : c == '>' ? "&gt;"
            : c == '&' ? "&amp;"
            : c == '"' ? "&quot;"
                       : std::string{c};
  }
  return safe;
}

void HtmlWriter::heading(int level, const std::string& text, const std::string& anchor) {
  const std::string id = anchor.empty() ? "" : fmt::format(R"( id="{}")", escape_html(anchor));
  body_ += fmt::format("<h{0}{1}>{2}</h{0}>\n", level, id, escape_html(text));
  if (level == 2 && !anchor.empty()) menu_ += html_of(Span(text, Style::plain, anchor));
}

void HtmlWriter::paragraph(const Line& line) { body_ += "<p>" + html_of(line) + "</p>\n"; }

void HtmlWriter::table(const Table& table) {
  body_ += fmt::format(R"(<div class="scroll" tabindex="0"><table class="{}"><thead><tr>)",
                       look_classes[static_cast<std::size_t>(table.look)]);
  for (const std::string& head : table.heads) body_ += "<th>" + escape_html(head) + "</th>";
  body_ += "</tr></thead><tbody>\n";
  for (const std::vector<Cell>& row : table.rows) {
    body_ += "<tr>";
    for (std::size_t i = 0; i < row.size(); ++i) {
      body_ += table.look == Table::Look::cards
                   ? fmt::format(R"(<td data-head="{}"><div>{}</div></td>)",
                                 escape_html(table.heads[i]), html_of(row[i]))
                   : "<td>" + html_of(row[i]) + "</td>";
    }
    body_ += "</tr>\n";
  }
  body_ += "</tbody></table></div>\n";
}

void HtmlWriter::listing(const std::string& text) {
  body_ += R"(<pre class="listing">)" + escape_html(text) + "</pre>\n";
}

void HtmlWriter::open_fold(const std::string& title) {
  body_ += "<details><summary>" + escape_html(title) + "</summary>\n";
}

void HtmlWriter::close_fold() { body_ += "</details>\n"; }

std::string HtmlWriter::finish() {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{0}</title>
<style>
{1}</style>
</head>
<body>
<header><h1>{0}</h1><nav>{2}</nav></header>
<main>
{3}</main>
</body>
</html>
)",
                     escape_html(title_), report_text::page_css, menu_, body_);
}

}  // namespace flipfold::conformance::report
