#include "parity/case_list.hpp"

#include "cases/words.hpp"
#include "core/text.hpp"
#include "files/text_file.hpp"
#include "parity_text.hpp"

namespace flipfold::conformance {

std::vector<std::string> read_case_lines(std::string_view name, std::string_view text) {
  std::vector<std::string> lines;
  for (const auto& [number, line] : content_lines(text)) {
    lines.emplace_back(line);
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
  std::vector<std::string> lines = read_case_lines("workloads.txt", parity_text::workloads_txt);
  for (std::string& line :
       read_case_lines("statistics_workloads.txt", parity_text::statistics_workloads_txt))
    lines.push_back(std::move(line));
  return lines;
}

std::vector<std::string> tuning_case_lines(const std::optional<std::string>& path) {
  return path ? read_case_lines(*path, read_text(*path))
              : read_case_lines("tuning_workloads.txt", parity_text::tuning_workloads_txt);
}

}  // namespace flipfold::conformance
