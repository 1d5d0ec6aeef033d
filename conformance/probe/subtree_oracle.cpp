#include "probe/subtree_oracle.hpp"

#include <algorithm>
#include <cmath>

namespace flipfold::conformance {
namespace {

/// A call of fewer elements costs about as much as one of this many.
constexpr std::int64_t least_call_elements = 1 << 16;
constexpr std::int64_t most_rows_at_once = 256;

int precision_of(DType type) {
  return type == DType::bf16 ? 8 : type == DType::f16 ? 11 : type == DType::f32 ? 24 : 53;
}

/// The least batch that gives the bits of the case's first output, and its outputs that all do.
SparseSums cheapest_sums(Specimen& specimen) {
  const auto each_row_in = [&](std::int64_t outputs) {
    std::vector<Results> calls;
    for (std::int64_t row = 0; row < specimen.rows(); ++row) {
      calls.push_back(specimen.run(specimen.in_batch(outputs, row)));
      calls.back().outputs.resize(std::min(outputs, most_rows_at_once));
    }
    return calls;
  };
  const std::vector<Results> whole = each_row_in(specimen.outputs());
  for (std::int64_t outputs = std::max<std::int64_t>(least_call_elements / specimen.terms(), 1);;
       outputs *= 2) {
    outputs = std::min(outputs, specimen.outputs());
    if (!specimen.takes(specimen.in_batch(outputs))) continue;
    const std::vector<Results> calls = outputs == specimen.outputs() ? whole : each_row_in(outputs);
    Index alike;
    for (std::int64_t output = 0; output < std::ssize(calls[0].outputs); ++output) {
      const auto agrees = [&](const Results& call) {
        return call.outputs[output] == whole[call.row_of(output)].outputs[0];
      };
      if (std::ranges::all_of(calls, agrees)) alike.push_back(output);
    }
    if (!alike.empty()) return {specimen, specimen.in_batch(outputs), alike};
  }
}

}  // namespace

SubtreeOracle::SubtreeOracle(Specimen& specimen, std::int64_t accumulator_bits)
    : sums_(cheapest_sums(specimen)) {
  const Case& c = specimen.call();
  width_ = std::min(
      {precision_of(destination_element(c).dtype), static_cast<int>(accumulator_bits), 24});
  if (c.op == Op::mean) width_ -= 2;  // For the rounding of its division.
  if (c.element == DType::f16 || (accumulator_bits <= 11 && !is_shown(huge_))) {
    // An f16 has little range, and the huge term must still hide the others in any total.
    huge_ = 0x1p15;
    unit_ = is_shown(0x1p-24) ? 0x1p-24 : 0x1p-14;
    width_ = std::min(
        width_, std::ilogb(huge_ / unit_) - 1 - std::max(static_cast<int>(accumulator_bits), 24));
  }
  if (width_ < 2 || !is_shown(unit_))
    throw CannotTell("its types have too little range to hide a term and show another");
}

std::vector<Answer> SubtreeOracle::ask(const std::vector<Question>& questions) {
  std::vector<SparseRow> rows;
  for (const auto& [a, b, others] : questions) {
    for (std::size_t i = 0; i < others.size(); ++i) {
      const int bit = static_cast<int>(i % width_);
      if (bit == 0) rows.push_back({{a, huge_}, {b, -huge_}});
      rows.back().push_back({others[i], std::ldexp(unit_, bit)});
    }
  }
  const std::vector<double> sums = sums_.run(rows);
  std::vector<Answer> answers;
  for (std::size_t row = 0; const Question& question : questions) {
    Answer& inside = answers.emplace_back();
    while (inside.size() < question.others.size()) {
      const std::size_t count = rows[row].size() - 2;
      const std::uint64_t survivors = decoded(sums[row++], count);
      for (std::size_t bit = 0; bit < count; ++bit) inside.push_back((survivors >> bit & 1U) == 0);
    }
  }
  return answers;
}

bool SubtreeOracle::is_shown(double term) {
  return std::abs(sums_.run_one({{0, term}}) / term - 1) < 0.01;
}

std::uint64_t SubtreeOracle::decoded(double sum, std::size_t bits) const {
  const double units = std::round(sum / unit_);
  if (!(std::abs(sum / unit_ - units) < 0.4 && units >= 0 &&
        units < std::ldexp(1.0, static_cast<int>(bits))))
    refuse_tree();
  return static_cast<std::uint64_t>(units);
}

}  // namespace flipfold::conformance
