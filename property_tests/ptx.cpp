#include "ptx.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>

#include "cases/words.hpp"
#include "core/text.hpp"
#include "testing/scratch_folder.hpp"

namespace flipfold::conformance {
namespace {

/// As in 16 for "ld.global.nc.v4.u32".
int width_of(const std::string& opcode) {
  const std::size_t vector = opcode.find(".v");
  const int lanes = vector == std::string::npos ? 1 : std::stoi(opcode.substr(vector + 2));
  return lanes * std::stoi(opcode.substr(opcode.rfind('.') + 2)) / 8;
}

/// The number that stands before `unit`.
int figure(const std::string& report, const std::string& unit) {
  const std::size_t end = report.find(" " + unit);
  if (end == std::string::npos) throw std::runtime_error("ptxas gave no " + unit + ":\n" + report);
  return std::stoi(report.substr(report.rfind(' ', end - 1)));
}

}  // namespace

Ptx::Ptx(std::string_view text) : text_(text.substr(0, text.find('\0'))) {
  for (const std::string_view line :
       split(std::string_view(text_).substr(text_.find("\n{")), "\n")) {
    std::istringstream words{std::string(line)};
    std::string word;
    words >> word;
    if (word.starts_with('@')) words >> word;
    if (word.ends_with(':')) opcodes_.emplace_back();
    if (!word.empty() && word[0] >= 'a' && word[0] <= 'z') opcodes_.push_back(word);
  }
}

std::vector<std::string> Ptx::find(std::initializer_list<std::string_view> prefixes) const {
  std::vector<std::string> found;
  for (const std::string_view prefix : prefixes) {
    std::copy_if(opcodes_.begin(), opcodes_.end(), std::back_inserter(found),
                 [&](const std::string& opcode) { return opcode.starts_with(prefix); });
  }
  return found;
}

Ptx::Stretch Ptx::main_stretch() const {
  Stretch best;
  Stretch current;
  for (std::size_t i = 0; i < opcodes_.size(); ++i) {
    const std::string& opcode = opcodes_[i];
    if (opcode.starts_with("ld.global")) {
      current.loads.push_back(width_of(opcode));
      if (current.stores.empty()) current.bytes_in_flight += current.loads.back();
    } else if (opcode.starts_with("st.global")) {
      current.stores.push_back(width_of(opcode));
    } else if (opcode.empty() || opcode.starts_with("bra") || opcode.starts_with("ret")) {
      current.instructions_to_end = static_cast<int>(i);
      if (current.bytes_in_flight > best.bytes_in_flight) best = current;
      current = {};
    }
  }
  return best;
}

Ptx::Resources Ptx::assemble() const {
  const testing::ScratchFolder folder;
  std::ofstream(folder.path() / "kernel.ptx") << text_;
  const std::string command = detail::concat("cd ", folder.path(),
                                             " && \"${FLIPFOLD_PTXAS:-ptxas}\" --gpu-name=sm_90 "
                                             "--fmad=false --verbose kernel.ptx 2>report");
  // NOLINTNEXTLINE(concurrency-mt-unsafe,bugprone-command-processor): a test's own command
  const int status = std::system(command.c_str());
  const std::string report = detail::concat(std::ifstream(folder.path() / "report").rdbuf());
  if (status != 0) throw std::runtime_error("ptxas failed:\n" + report);
  return {figure(report, "registers"), figure(report, "bytes stack frame"),
          figure(report, "bytes spill stores") + figure(report, "bytes spill loads")};
}

}  // namespace flipfold::conformance
