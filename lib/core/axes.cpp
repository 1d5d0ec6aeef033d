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

bool has_holes(const Layout& layout) {
  if (layout.high() - layout.low() < least_page_bytes) return false;
  Axes axes;
  for (int d = 0; d < layout.rank(); ++d) {
    if (layout.shape()[d] > 1)
      axes.push_back({layout.shape()[d], std::abs(layout.byte_strides()[d]), 0});
  }
  sort_axes(axes, [](const Axis& axis) { return -axis.in; });
  std::int64_t span = layout.element().size;
  for (const Axis& axis : axes) {
    if (axis.in - span >= least_page_bytes) return true;
    span += (axis.extent - 1) * axis.in;
  }
  return false;
}

std::string to_string(const Axes& axes) {
  std::string text;
  for (const Axis& axis : axes) {
    text += concat(text.empty() ? "" : " ", axis.extent, "x(", axis.in, ",", axis.out, ")");
  }
  return text.empty() ? "none" : text;
}

}  // namespace flipfold::detail
