#include "operators/operator_checks.hpp"

#include <utility>

namespace flipfold::conformance {
namespace {

DataKinds for_reverse(const Case& c) {
  const DType type = c.element.dtype;
  DataKinds kinds{{.clause = "view.size", .weight = 4, .values = Values::bits}};
  if (!is_float(type) && !is_complex(type)) return kinds;
  // A signalling NaN in each part, which any arithmetic would change.
  std::string payload = "0x";
  while (std::ssize(payload) < 2 + 2 * c.element.size)
    payload += type == DType::f16                         ? "7c01"
               : type == DType::bf16                      ? "7f81"
               : type == DType::f32 || type == DType::c64 ? "7f800001"
                                                          : "7ff0000000000001";
  kinds.insert(kinds.begin(), {"reverse.bits", 2, {payload, "-nan", "-0", "inf", "0x1", "1", "2"}});
  return kinds;
}

}  // namespace

const OperatorChecks& checks_of(Op op) {
  static const auto table = []<std::size_t... I>(std::index_sequence<I...>) {
    return std::array{define_checks<static_cast<Op>(I)>()...};
  }(std::make_index_sequence<detail::operator_facts.size()>());
  return table.at(static_cast<std::size_t>(op));
}

DataKinds data_kinds(const Case& c) {
  if (!c.op) return for_reverse(c);
  if (c.user) return {{clause_of(*c.user)}};
  return checks_of(*c.op).data(c, element_count(reduced_shape(c)));
}

}  // namespace flipfold::conformance
