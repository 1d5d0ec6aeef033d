#include "core/axes.hpp"

#include "core/text.hpp"

namespace flipfold::detail {

void merge_axes(Axes& axes) {
  int kept = 0;
  for (const Axis axis : axes) {
    if (axis.extent == 1) continue;
    if (kept > 0) {
      Axis& outer = axes[kept - 1];
      if (outer.in == axis.in * axis.extent && outer.out == axis.out * axis.extent) {
        outer = {outer.extent * axis.extent, axis.in, axis.out};
        continue;
      }
    }
    axes[kept++] = axis;
  }
  axes.truncate(kept);
}

std::string to_string(const Axes& axes) {
  std::string text;
  for (const Axis& axis : axes) {
    text += concat(text.empty() ? "" : " ", axis.extent, "x(", axis.in, ",", axis.out, ")");
  }
  return text.empty() ? "none" : text;
}

}  // namespace flipfold::detail
