#include "probe/sparse_sums.hpp"

#include <algorithm>
#include <utility>

#include "cpu/simd/convert_kernels.hpp"

namespace flipfold::conformance {

SparseSums::SparseSums(Specimen& specimen, Case c, std::vector<std::int64_t> outputs)
    : specimen_(specimen),
      call_(std::move(c)),
      memory_(specimen.make_unfilled(call_)),
      outputs_(std::move(outputs)) {
  call_.rows.reset();
  call_.cancelling = false;
  call_.data = {"0"};
  std::fill_n(memory_.buffers[0].data(), memory_.buffers[0].size(), std::byte{0});
  for (const std::int64_t output : outputs_)
    places_.push_back(place_of_row(memory_.source, call_, output));
}

void SparseSums::write(std::span<const SparseRow> rows, bool clears) {
  for (std::size_t r = 0; r < rows.size(); ++r) {
    for (const auto& [position, value] : rows[r]) {
      store_float(memory_.at(places_[r], places_[r].locate(position)), clears ? 0 : value,
                  call_.element.dtype);
    }
  }
}

std::vector<double> SparseSums::run(std::span<const SparseRow> rows) {
  const auto widen = detail::cpu::find_conversion(memory_.destination.element.dtype, DType::f64);
  const double scale = call_.op == Op::mean ? static_cast<double>(specimen_.terms()) : 1;
  std::vector<double> sums;
  while (!rows.empty()) {
    const std::span some = rows.first(std::min(rows.size(), outputs_.size()));
    rows = rows.subspan(some.size());
    write(some, false);
    const Memory after = specimen_.run(call_, memory_);
    for (std::size_t r = 0; r < some.size(); ++r) {
      double result = 0;
      widen(reinterpret_cast<std::byte*>(&result), output_of(after, call_, outputs_[r]).data(), 1);
      sums.push_back(result * scale);
    }
    write(some, true);
  }
  return sums;
}

}  // namespace flipfold::conformance
