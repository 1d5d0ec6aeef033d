// Every series is named where it is drawn, or has a dash and a mark of its own, so that a chart
// reads without its colours.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "flipfold/error.hpp"
#include "report/sections.hpp"

namespace flipfold::conformance::report {
namespace {

constexpr std::size_t least_sizes = 3;

std::string bar(const Arena& arena, const CaseTimings& timings, const Entry& entry, double fastest,
                bool leads) {
  const std::string name = escape_html(title_of(arena, entry.target));
  if (!entry.is_timed()) {
    const Span why = time_cell(&entry).first.front();
    return fmt::format(R"(<dt>{}</dt><dd class="why"><span class="{}">{}</span></dd>)", name,
                       entry.is_wrong() ? "bad" : "absent", why.text);
  }
  return fmt::format(
      R"(<dt>{}</dt><dd><span class="bar {}" style="width:{:.1f}%"></span></dd><dd class="value">{}</dd>)",
      name,
      entry.role == Role::ceiling ? "limit"
      : leads                     ? "own"
                                  : "peer",
      100 * fastest / entry.timing.median,
      timings.bytes > 0 ? bandwidth_text(timings, entry) : format_duration(entry.timing.median));
}

/// Cases that differ only in their first extent, under a line with N in its place.
std::map<std::string, std::vector<const CaseTimings*>> families_of(const Arena& arena,
                                                                   const Options& options) {
  constexpr std::int64_t marker = 987654321012;
  std::map<std::string, std::vector<const CaseTimings*>> families;
  for (const CaseTimings& timings : arena.cases_timed) {
    try {
      Case c = parse_case(timings.case_line);
      if (c.shape.empty() || timings.bytes == 0) continue;
      c.shape.front() = marker;
      std::string line = case_text(to_string(c), options);
      const std::string digits = std::to_string(marker);
      families[line.replace(line.find(digits), digits.size(), "N")].push_back(&timings);
    } catch (const InvalidArgument&) {
      continue;
    }
  }
  for (auto& [line, cases_timed] : families)
    std::sort(cases_timed.begin(), cases_timed.end(),
              [](auto* a, auto* b) { return a->bytes < b->bytes; });
  std::erase_if(families, [](const auto& family) {
    return family.second.size() < least_sizes ||
           family.second.back()->bytes / 4 < family.second.front()->bytes;
  });
  return families;
}

/// A logarithmic axis, from one place in the picture to another.
struct Axis {
  double low;
  double high;
  double from;
  double to;

  double operator()(double value) const {
    return from + (to - from) * std::log(value / low) / std::log(high / low);
  }
};

std::string size_text(double bytes) {
  const std::array units{"B", "kB", "MB", "GB", "TB", "PB", "EB"};
  std::size_t unit = 0;
  for (; bytes >= 999 && unit + 1 < units.size(); ++unit) bytes /= 1000;
  return fmt::format("{:.0f} {}", bytes, units[unit]);
}

std::string grid(const Axis& x, const Axis& y) {
  std::string svg;
  for (auto power = static_cast<int>(std::ceil(std::log10(x.low))); power <= std::log10(x.high);
       ++power) {
    const double bytes = std::pow(10, power);
    svg += fmt::format(
        R"(<path class="grid" d="M{0:.1f} {1}V{2}"/><text x="{0:.1f}" y="{3}" text-anchor="middle">{4}</text>)",
        x(bytes), y.from, y.to, y.from + 16, size_text(bytes));
  }
  for (auto power = static_cast<int>(std::floor(std::log10(y.low))); power <= std::log10(y.high);
       ++power) {
    for (const double step : {1, 2, 5}) {
      const double rate = step * std::pow(10, power);
      if (rate < y.low || rate > y.high || (step != 1 && y.high > 1000 * y.low)) continue;
      svg += fmt::format(
          R"(<path class="grid" d="M{0} {1:.1f}H{2}"/><text x="{3}" y="{4:.1f}" text-anchor="end">{5:g}</text>)",
          x.from, y(rate), x.to, x.from - 6, y(rate) + 4, rate);
    }
  }
  return svg;
}

std::string mark(std::size_t series, double x, double y) {
  const std::array shapes{"m-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0 -7 0",
                          "m-3 -3h6v6h-6z",
                          "m0 -4l4 7h-8z",
                          "m0 -4l4 4l-4 4l-4 -4z",
                          "m0 4l4 -7h-8z",
                          "m-3 -3l6 6m0 -6l-6 6"};
  return fmt::format(R"(<path class="mark" d="M{:.1f} {:.1f}{}"/>)", x, y,
                     shapes[series % shapes.size()]);
}

std::string size_chart(const Arena& arena, const std::string& title,
                       const std::vector<const CaseTimings*>& cases_timed) {
  Axis x{static_cast<double>(cases_timed.front()->bytes) / 1.5,
         static_cast<double>(cases_timed.back()->bytes) * 1.5, 40, 470};
  Axis y{HUGE_VAL, 0, 250, 8};
  for (const CaseTimings* const timings : cases_timed) {
    for (const Entry& entry : timings->entries) {
      if (!entry.is_timed()) continue;
      y.low = std::min(y.low, bandwidth(*timings, entry) / 1.3);
      y.high = std::max(y.high, bandwidth(*timings, entry) * 1.3);
    }
  }
  if (y.high == 0) return "";

  std::string svg;
  std::string legend;
  std::vector<std::string> targets = targets_of(arena.cases_timed);
  targets.emplace_back("ceiling");
  for (std::size_t series = 0; series < targets.size(); ++series) {
    const bool is_ceiling = series + 1 == targets.size();
    std::string points;
    std::string marks;
    for (const CaseTimings* const timings : cases_timed) {
      const Entry* const entry = is_ceiling ? timings->ceiling() : timings->find(targets[series]);
      if (entry == nullptr || !entry->is_timed()) continue;
      const double left = x(static_cast<double>(timings->bytes));
      const double top = y(bandwidth(*timings, *entry));
      points += fmt::format("{:.1f},{:.1f} ", left, top);
      if (!is_ceiling) marks += mark(series, left, top);
    }
    if (points.empty()) continue;
    const std::string group =
        is_ceiling ? R"(<g class="limit">)" : fmt::format(R"(<g class="series{}">)", series % 6);
    svg.insert(0, fmt::format(R"({}<polyline points="{}"/>{}</g>)", group, points,
                              marks));  // The first is on top.
    legend += fmt::format(
        R"(<span><svg viewBox="0 0 34 12" width="34" height="12">{}<polyline points="0,6 34,6"/>{}</g></svg> {}</span>)",
        group, is_ceiling ? "" : mark(series, 17, 6),
        escape_html(title_of(arena, targets[series])));
  }
  return fmt::format(
      R"(<figure class="sizes"><figcaption><code>{0}</code></figcaption><svg viewBox="0 0 480 272" role="img" aria-label="GB/s against bytes moved, for {0}">{1}{2}</svg><div class="legend">{3}</div></figure>)",
      escape_html(title), grid(x, y), svg, legend);
}

}  // namespace

void write_bar_charts(HtmlWriter& out, const Arena& arena, const Options& options) {
  const std::string leader = leading_targets(arena, options).front();
  out.markup(R"(<div class="charts">)");
  for (const CaseTimings& timings : arena.cases_timed) {
    double fastest = HUGE_VAL;
    for (const Entry& entry : timings.entries)
      fastest = entry.is_timed() ? std::min(fastest, entry.timing.median) : fastest;
    std::vector<Entry> entries = timings.entries;
    put_first(entries, [](const Entry& one) { return one.role == Role::ceiling; });
    out.markup("<figure><figcaption><code>" + escape_html(case_text(timings.case_line, options)) +
               "</code></figcaption><dl>");
    for (const Entry& entry : entries)
      out.markup(bar(arena, timings, entry, fastest, entry.target == leader));
    out.markup("</dl></figure>\n");
  }
  out.markup("</div>\n");
}

void write_size_charts(HtmlWriter& out, const Arena& arena, const Options& options) {
  std::string charts;
  for (const auto& [title, cases_timed] : families_of(arena, options))
    charts += size_chart(arena, title, cases_timed);
  if (charts.empty()) return;
  out.paragraph({{"Bandwidth against size:", Style::strong},
                 " GB/s, by the bytes that a call moves. Both axes are logarithmic."});
  out.markup(R"(<div class="charts wide">)" + charts + "</div>\n");
}

}  // namespace flipfold::conformance::report
