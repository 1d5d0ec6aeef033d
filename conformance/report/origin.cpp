#include "report/origin.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include <cmath>
#include <fstream>
#include <string_view>

#include "cases/memory.hpp"
#include "commit.hpp"

namespace flipfold::conformance {
namespace {

#ifdef __clang__
constexpr const char* compiler = "Clang " __clang_version__;
#else
constexpr const char* compiler = "GCC " __VERSION__;
#endif

/// The value on the first line of a file that is `key: value` or `key="value"`.
std::string look_up(const char* path, std::string_view key) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (!line.starts_with(key)) continue;
    const std::size_t sign = line.find_first_not_of(" \t", key.size());
    if (sign == std::string::npos || (line[sign] != ':' && line[sign] != '=')) continue;
    const std::size_t first = line.find_first_not_of(" \"", sign + 1);
    if (first != std::string::npos)
      return line.substr(first, line.find_last_not_of(" \"") + 1 - first);
  }
  return "";
}

std::string cpu_name(const utsname& system) {
  const auto field = [](const char* key) { return look_up("/proc/cpuinfo", key); };
  const std::string name = field("model name");
  if (name.empty()) return system.machine;
  // In a virtual machine, the name may be as bare as "AMD EPYC".
  return field("cpu family").empty()
             ? name
             : name + " (family " + field("cpu family") + ", model " + field("model") + ")";
}

}  // namespace

Origin origin_here(const std::optional<std::string>& label) {
  utsname system{};
  uname(&system);
  const double bytes = static_cast<double>(physical_memory());
  const std::string distribution = look_up("/etc/os-release", "PRETTY_NAME");
  return {FLIPFOLD_VERSION,
          commit,
          compiler,
          {label.value_or(""), cpu_name(system), sysconf(_SC_NPROCESSORS_ONLN),
           std::llround(bytes / 0x1p30),
           (distribution.empty() ? system.sysname : distribution) + ", " + system.machine}};
}

}  // namespace flipfold::conformance
