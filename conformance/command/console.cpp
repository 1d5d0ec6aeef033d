#include "command/console.hpp"

#include <cstdio>

#include "cases/printable.hpp"
#include "cases/words.hpp"
#include "core/text.hpp"
#include "files/output_file.hpp"

namespace flipfold::conformance {
namespace {

bool standard_output_is_reserved = false;

}  // namespace

void reserve_output(const std::filesystem::path& path) {
  check_writable(path);
  if (is_standard_output(path) && std::exchange(standard_output_is_reserved, true))
    detail::refuse(quote(path.string()), " is standard output, which another file already goes to");
}

void say_text(std::string_view text) {
  fmt::print(standard_output_is_reserved ? stderr : stdout, "{}", printable(text));
}

void complain(std::string_view message) {
  std::fputs(fmt::format("flipfold: {}\n", printable(message)).c_str(), stderr);
}

}  // namespace flipfold::conformance
