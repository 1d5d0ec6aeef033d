#include "flipfold/collectives.hpp"

#include <string>

#include "kernel_text.hpp"

namespace flipfold::collectives {

std::string_view source() {
  static const std::string text =
      std::string(detail::kernel_text::collectives_h).append(detail::kernel_text::collectives_cuh);
  return text;
}

}  // namespace flipfold::collectives
