// The twin's batch-invariant sum: a pairwise one, in the order of the dims.
#include <algorithm>
#include <cstring>

#include "twin.hpp"

namespace flipfold::mutants {
namespace {

float pairwise(const float* terms, std::size_t count) {
  if (count <= 1) return count == 0 ? -0.0F : *terms;
  return pairwise(terms, count / 2) + pairwise(terms + count / 2, count - count / 2);
}

}  // namespace

void sum_in_one_order(const Call& call, const Fault& fault) {
  const auto [outputs, terms] = split_dims(call, fault);
  for (std::int64_t number = 0; number < outputs.count(); ++number) {
    const auto [in, out] = outputs.start(number);
    const std::byte* const first = call.source.data<std::byte>() + in;
    std::vector<float> row(static_cast<std::size_t>(terms.count() * terms.length()));
    for (std::int64_t i = 0; i < std::ssize(row); ++i) {
      std::memcpy(&row[i],
                  first + terms.start(i / terms.length()).first + terms.in(i % terms.length()),
                  sizeof(float));
    }
    std::size_t head = 0;
    if (row.size() > 700 && fault("split-few-rows") && outputs.count() < 23) head = row.size() / 3;
    if (row.size() > 50 && fault("peel")) head = reinterpret_cast<std::uintptr_t>(first) / 4 % 4;
    const float sum = pairwise(row.data(), head) + pairwise(row.data() + head, row.size() - head);
    std::memcpy(call.destination.data<std::byte>() + out, &sum, sizeof sum);
  }
}

}  // namespace flipfold::mutants
