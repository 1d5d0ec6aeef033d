#include "command/run_options.hpp"

#include <malloc.h>

#include <charconv>
#include <cstdlib>

#include "cases/words.hpp"
#include "command/console.hpp"
#include "core/text.hpp"
#include "device/profile.hpp"
#include "files/output_file.hpp"
#include "files/text_file.hpp"
#include "parity/case_list.hpp"
#include "targets/interrupt.hpp"

namespace flipfold::conformance {
namespace {

constexpr double a_year = 3.2e7;

}  // namespace

double seconds_of(const char* option, const Given& text, double otherwise) {
  if (!text) return otherwise;
  double seconds = -1;
  const auto [end, error] = std::from_chars(text->data(), text->data() + text->size(), seconds);
  if (error != std::errc() || end != text->data() + text->size() || !(seconds >= 0)) {
    detail::refuse(option, " is ", quote(*text), ", but must be 0 or more seconds");
  }
  return std::min(seconds, a_year);
}

WorkerOptions worker_options(const SuiteArguments& arguments) {
  const WorkerOptions defaults;
  return {.run_limit = seconds_of("--case-timeout", arguments.case_timeout, defaults.run_limit),
          .run_limit_if_compiling =
              seconds_of("--case-timeout", arguments.case_timeout, defaults.run_limit_if_compiling),
          .compile_limit =
              seconds_of("--compile-timeout", arguments.compile_timeout, defaults.compile_limit),
          .build_options = arguments.build_options.value_or(""),
          .oclgrind = arguments.oclgrind};
}

std::vector<std::string> given_case_lines(const SuiteArguments& arguments) {
  std::vector<std::string> given = arguments.cases;
  for (const std::string& line : given) parse_case(line);
  for (const std::string& path : arguments.case_files) {
    for (std::string& line : read_case_lines(path, read_text(path)))
      given.push_back(std::move(line));
  }
  return given;
}

void keep_all_freed_memory() {
#ifdef M_MMAP_MAX
  // NOLINTBEGIN(concurrency-mt-unsafe): there is one thread
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
  // NOLINTEND(concurrency-mt-unsafe)
#endif
}

bool check_results_file(const Given& path) {
  if (!path) return false;
  reserve_output(*path);
  return !is_stream(*path);
}

void warn_of_unused_profile(const DeviceInfo& device) {
  const char* const path = std::getenv("FLIPFOLD_PROFILE");  // NOLINT(concurrency-mt-unsafe): read
  if (path == nullptr || *path == 0 || device.id == "cpu") return;
  detail::device::Profile profile;
  const ProfileStatus status = read_profile(profile, path, device);
  if (status == ProfileStatus::loaded) return;
  complain(fmt::format("FLIPFOLD_PROFILE names {}, which {}; {} has its default knobs", quote(path),
                       status == ProfileStatus::missing ? "is missing or cannot be read"
                       : status == ProfileStatus::stale ? "is for another device or driver"
                                                        : "is damaged, or is no profile",
                       device.id));
}

void warn_of_unused_profile(const Targets& targets) {
  for (const auto& target : targets) {
    if (target->is_flipfold()) warn_of_unused_profile(target->device());
  }
}

Deadline::Deadline(const Given& seconds) : seconds_(seconds_of("--time-limit", seconds, a_year)) {}

bool Deadline::has_passed() const { return is_interrupted() || elapsed() >= seconds_; }

double Deadline::elapsed() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

}  // namespace flipfold::conformance
