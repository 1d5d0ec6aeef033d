// Writes the launches and the CUDA kernels that an H100 would be given, for tools that inspect
// them. docs/gpu.md has the format.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>

#include "files/output_file.hpp"
#include "files/text_file.hpp"
#include "flipfold/error.hpp"
#include "kernel_text.hpp"
#include "parity/case_list.hpp"
#include "parity/launches.hpp"

namespace {

using namespace flipfold::conformance;     // NOLINT(google-build-using-namespace)
using namespace flipfold::detail::device;  // NOLINT(google-build-using-namespace)
using Json = nlohmann::ordered_json;

/// The format's number for a buffer. Tickets share one with totals that their launch does not use.
int number_of(BufferRole store) {
  switch (store) {
    case BufferRole::even_totals: return 0;
    case BufferRole::odd_totals:
    case BufferRole::tickets: return 1;
    case BufferRole::temporary: return 2;
    case BufferRole::source: return 3;
    case BufferRole::second_source: return 4;
    case BufferRole::destination: return 5;
    case BufferRole::mask: return 6;
    case BufferRole::offsets: return 7;
    case BufferRole::indices: return 8;
  }
  return -1;
}

Json describe(const Launch& launch, const std::filesystem::path& sources) {
  const std::string text = specialise(launch, flipfold::detail::kernel_text::prelude_cuda_cl, true);
  const std::string id = fmt::format("{:016x}", std::hash<std::string>()(text));
  write_file(sources / (id + ".cu"), {text});

  std::string summary = to_string(launch);
  summary.pop_back();
  Json json{{"id", id},
            {"text", summary},
            {"groups", launch.groups},
            {"grid", launch.grid},
            {"block", config_of(launch.variant).block},
            {"scratch", launch.scratch_bytes},
            {"in", number_of(launch.input)},
            {"out", number_of(launch.output)},
            {"second", launch.second ? number_of(*launch.second) : -1},
            {"args", fmt::format("{:02x}", fmt::join(launch.arguments.bytes(), ""))}};
  if (launch.ticket_bytes != 0) json["last_ticket"] = launch.grid - 1;
  for (const BufferRole other : launch.others) json["others"].push_back(number_of(other));
  return json;
}

Json describe(const std::string& line, const std::filesystem::path& sources) {
  const Case c = parse_case(line);
  const PlannedCase planned = plan_case(c);
  Json json{{"case", line}, {"read", planned.read}, {"written", planned.written}};
  if (!c.op && planned.read > 0) {
    json["gaps"] = static_cast<double>(planned.traffic.total()) /
                   static_cast<double>(planned.read + planned.written);
  }
  json["launches"] = Json::array();
  for (const Launch& launch : planned.launches)
    json["launches"].push_back(describe(launch, sources));
  return json;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) {
    fmt::print(stderr, "usage: launches CASES.txt FOLDER\n");
    return 2;
  }
  const std::vector<std::string> lines = read_case_lines(argv[1], read_text(argv[1]));
  const std::filesystem::path folder = argv[2];
  create_directories(folder / "src");
  std::string records;
  int status = 0;
  for (const std::string& line : lines) {
    try {
      records += describe(line, folder / "src").dump() + "\n";
    } catch (const flipfold::Error& error) {
      records += Json{{"case", line}, {"error", error.what()}}.dump() + "\n";
      fmt::print(stderr, "launches: {}: {}\n", line, error.what());
      status = 1;
    }
  }
  write_file(folder / "launches.jsonl", {records});
  return status;
} catch (const std::exception& error) {
  fmt::print(stderr, "launches: {}\n", error.what());
  return 2;
}
