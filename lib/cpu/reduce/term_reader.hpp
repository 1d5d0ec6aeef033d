#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "cpu/reduce/arrays.hpp"
#include "cpu/reduce/operand_reader.hpp"
#include "cpu/simd/convert_kernels.hpp"

namespace flipfold::detail::cpu {

/// Joins the panels of a reduction's inputs into the one that its accumulator takes, as its Reading
/// says.
class TermReader {
 public:
  static std::int64_t scratch_bytes(const Recipe& recipe) {
    return (recipe.selection.any() ? 5 : 2) * OperandReader::scratch_bytes;
  }

  TermReader(const ReducePlan& plan, const Reading& reading, const Arrays& arrays, Arena& arena);

  OperandReader& source() { return source_; }
  int term_size() const { return size_of(staged_type_); }

  /// Calls `visit(reader, stand_in)` for each input, with its element that stands for no term.
  void for_each_operand(const auto& visit) {
    visit(source_, source_stand_in_);
    if (mask_) visit(*mask_, 0);
    if (weights_) visit(*weights_, 0);
  }

  /// Once each input has a panel of the same shape. It keeps the source's positions.
  Panel& terms() {
    if (!is_plain_) stage();
    return source_.panel();
  }

 private:
  void stage();
  void convert(Panel& panel, std::byte* to, MapInPlace map) const;
  void fill_in(Panel& panel, std::byte* to, const Side& selected, std::uint64_t stand_in) const;

  const Recipe& recipe_;
  const Reading& reading_;
  bool is_plain_;
  OperandReader source_;
  std::optional<OperandReader> mask_;
  std::optional<OperandReader> weights_;
  Convert convert_ = nullptr;
  MapInPlace map_ = nullptr;
  DType staged_type_;
  std::uint64_t source_stand_in_ = 0;
  std::uint64_t staged_stand_in_ = 0;
  std::byte* converted_terms_;
  std::byte* converted_weights_ = nullptr;
  std::byte* marks_ = nullptr;
};

}  // namespace flipfold::detail::cpu
