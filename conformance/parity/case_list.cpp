#include <algorithm>

#include "core/text.hpp"
#include "parity/parity.hpp"
#include "parity_text.hpp"

namespace flipfold::conformance {

std::vector<std::string> read_case_lines(std::string_view name, std::string_view text) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  std::vector<std::string> lines;
  for (int number = 1; !text.empty(); ++number) {
    const std::size_t length = std::min(text.find_first_of("\r\n"), text.size());
    std::string_view line = text.substr(0, std::min(length, text.find('#')));
    text.remove_prefix(
        std::min(length + (text.substr(length).starts_with("\r\n") ? 2 : 1), text.size()));
    line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
    if (line.empty()) continue;
    lines.emplace_back(line.substr(0, line.find_last_not_of(" \t") + 1));
    try {
      parse_case(line);
    } catch (const InvalidArgument& error) {
      detail::refuse(name, ":", number, ": ", error.what());
    }
  }
  if (lines.empty()) detail::refuse(name, " has no cases");
  return lines;
}

std::vector<std::string> default_case_lines() {
  return read_case_lines("workloads.txt", parity_text::workloads_txt);
}

}  // namespace flipfold::conformance
