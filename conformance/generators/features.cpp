#include "generators/features.hpp"

#include <algorithm>
#include <string>

#include "generators/draw.hpp"
#include "generators/edits.hpp"

namespace flipfold::conformance {
namespace {

/// Any position whose element goes to the same output as the one at `position`.
std::int64_t draw_fellow(const Case& c, std::int64_t position) {
  const std::optional<Index> dims = with_plain_dims(c).dims;
  std::int64_t step = 1;
  for (std::int64_t d = std::ssize(c.shape) - 1; d >= 0; step *= c.shape[d--]) {
    if (dims && std::count(dims->begin(), dims->end(), d) == 0) continue;
    position += (draw_between(0, c.shape[d] - 1) - position / step % c.shape[d]) * step;
  }
  return position;
}

Index draw_group(std::int64_t max_size) {
  Index group;
  for (std::int64_t rank = draw_from({1, 1, 2, 3}); rank > 1; --rank) {
    group.push_back(draw_between(1, std::min<std::int64_t>(7, max_size)));
    max_size /= group.back();
  }
  const std::int64_t any = draw_between(1, max_size);
  group.insert(group.begin(),
               std::min(draw_from<std::int64_t>({1, 3, 32, 33, any, any, any}), max_size));
  return group;
}

}  // namespace

void plant_cancelling_pairs(Case& c) {
  const DType type = c.element.dtype;
  std::vector<std::string> sizes{"3e38", "1e25", "7e12"};
  if (type == DType::f64 || type == DType::c128) sizes = {"1.7e308", "1e200", "7e40"};
  if (type == DType::f16) sizes = {"65504", "60000"};
  const std::int64_t count = element_count(c.shape);
  for (std::int64_t outputs = count == 0 ? 0 : draw_between(1, 3); outputs > 0; --outputs) {
    const std::int64_t position = draw_from({draw_between(0, count - 1), count - 1});
    for (const std::string& size : sizes) {
      c.plants.push_back({draw_fellow(c, position), size});
      c.plants.push_back({draw_fellow(c, position), "-" + size});
    }
  }
}

std::vector<Case> draw_group_family(const Case& recipe, const Focus& focus, int cases,
                                    std::int64_t max_size) {
  // OpenCL promises 32 KiB of local memory.
  const Index group = draw_group(std::min(max_size, 24'000 / recipe.element.size));
  const std::int64_t size = element_count(group);
  const bool joint =
      focus.group == GroupChoice::joint || (focus.group == GroupChoice::any && draw_chance(50));
  const bool has_init = draw_chance(50);
  std::vector<Case> family(static_cast<std::size_t>(cases), recipe);
  for (Case& c : family) {
    const std::int64_t most = std::clamp<std::int64_t>(focus.max_elements / size, 2, 70);
    const std::int64_t rows = std::min(draw_from<std::int64_t>({1, 2, 5, size + 1}), most);
    std::int64_t terms =
        joint ? draw_between(has_init ? 0 : 1, draw_from({size, 3 * size + 2})) : size;
    if (joint && has_init && draw_chance(10)) terms = 0;
    c.shape = {rows, terms};
    c.dims = Index{1};
    c.keepdims = false;
    c.group = group;
    if (has_init) c.init = draw_between(0, 255);
    if (draw_chance(30)) c.source.strides = draw_from({Index{1, rows}, Index{2 * terms + 1, -2}});
    c.source.offset = draw_between(0, 3);
    c.seed = static_cast<std::uint64_t>(draw_between(0, 9999));
  }
  return family;
}

}  // namespace flipfold::conformance
