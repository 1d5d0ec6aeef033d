// The spec's Markdown is the project's own text, so what md4c makes of it goes in as it is.
#include <fmt/format.h>
#include <md4c-html.h>

#include <algorithm>
#include <cctype>

#include "report/sections.hpp"
#include "spec_text.hpp"

namespace flipfold::conformance::report {
namespace {

/// A heading, and the text up to the next one.
struct Passage {
  int level;
  std::string_view heading;
  std::string text = {};
};

std::vector<Passage> passages_of(std::string_view chapter) {
  std::vector<Passage> passages;
  for (bool in_block = false; !chapter.empty();) {
    const std::string_view line = chapter.substr(0, chapter.find('\n'));
    chapter.remove_prefix(std::min(line.size() + 1, chapter.size()));
    if (line.starts_with("```")) in_block = !in_block;
    if (!in_block && line.starts_with('#')) {
      passages.push_back({static_cast<int>(line.find(' ')), line.substr(line.find(' ') + 1)});
    } else {
      (passages.back().text += line) += '\n';
    }
  }
  return passages;
}

/// As GitHub makes one of a heading, since the chapters' links to each other are written for that.
std::string slug(std::string_view heading) {
  std::string text;
  for (const unsigned char c : heading) {
    if (std::isalnum(c) != 0 || c == ' ' || c == '-')
      text += c == ' ' ? '-' : static_cast<char>(std::tolower(c));
  }
  return text;
}

/// Replaces each stretch from `open` to `close` with what `rewrite` makes of its inside.
void rewrite_each(std::string& html, std::string_view open, std::string_view close,
                  const auto& rewrite) {
  for (std::size_t at = html.find(open); at != std::string::npos; at = html.find(open, at)) {
    const std::size_t end = html.find(close, at);
    const std::string text = rewrite(html.substr(at + open.size(), end - at - open.size()));
    html.replace(at, end + close.size() - at, text);
    at += text.size();
  }
}

std::string render(std::string_view markdown, std::string_view chapter) {
  std::string html;
  md_html(
      markdown.data(), static_cast<MD_SIZE>(markdown.size()),
      [](const MD_CHAR* text, MD_SIZE size, void* to) {
        static_cast<std::string*>(to)->append(text, size);
      },
      &html, MD_FLAG_TABLES | MD_FLAG_NOHTML, 0);
  // Only the chapters are in the page. A link to anything else keeps its words.
  rewrite_each(html, "<a href=\"", "</a>", [&](const std::string& link) {
    std::string to = link.substr(0, link.find('"'));
    const std::string words = link.substr(link.find('>') + 1);
    if (to.find('/') != std::string::npos) return std::string(words);
    if (to.starts_with('#')) to.insert(0, chapter);
    std::replace(to.begin(), to.end(), '#', '-');
    return fmt::format(R"(<a href="#{}">{}</a>)", to, words);
  });
  rewrite_each(html, "<table>", "</table>", [](const std::string& rows) {
    return R"(<div class="scroll" tabindex="0"><table class="prose">)" + rows + "</table></div>";
  });
  rewrite_each(html, R"(<pre><code class="language-cpp">)", "</pre>", [](const std::string& code) {
    return "<details><summary>The definition in C++</summary><pre><code>" + code +
           "</pre></details>";
  });
  return html;
}

void write_clause(HtmlWriter& out, const Collection& results, const Clause& clause,
                  const std::string& html) {
  out.markup(fmt::format(
      R"(<section class="clause" id="{0}"><h5><code>{0}</code> {1} <span class="faint">{2}:{3}</span></h5><div>{4}</div><aside>)",
      clause.id, clause.level, clause.file, clause.line, html));
  for (const bool failures : {true, false}) {
    for (const Column& column : results.columns) {
      const ClauseResult* const row = row_of(column.result, clause);
      if (row == nullptr || row->findings.empty() || is_failure(row->verdict()) != failures)
        continue;
      out.markup("<article>");
      write_finding(out, column, *row, false);
      out.markup("</article>");
    }
  }
  out.markup("</aside></section>\n");
}

}  // namespace

void write_spec(HtmlWriter& out, const Collection& results) {
  out.markup(R"(<div class="spec">)");
  for (const auto& [chapter, text] : spec_text::files) {
    for (const Passage& passage : passages_of(text)) {
      const std::string html = render(passage.text, chapter);
      if (passage.level == 3) {
        write_clause(out, results,
                     *find_clause(passage.heading.substr(0, passage.heading.find(' '))), html);
        continue;
      }
      std::string heading = render(std::string("# ").append(passage.heading), chapter);
      heading = heading.substr(4, heading.rfind('<') - 4);
      out.markup(fmt::format(R"(<h{0} id="{1}{2}">{3}</h{0}><div>{4}</div>)", passage.level + 2,
                             chapter, passage.level == 1 ? "" : "-" + slug(passage.heading),
                             heading, html));
    }
  }
  out.markup("</div>\n");
}

}  // namespace flipfold::conformance::report
