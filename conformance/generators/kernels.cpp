#include "generators/kernels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "generators/fit.hpp"
#include "generators/selections.hpp"

namespace flipfold::conformance {
namespace {

/// The commonest types come first, since a lean run gives more to an operator's first.
std::vector<Element> all_types() {
  using enum DType;
  return {f32, i32, u8,  f64, f16,     i64, bf16, i8,
          i16, u16, u32, u64, boolean, c64, c128, Element::opaque(12)};
}

/// Every set of dims up to rank 5. Past that, a few sets that reach each path.
std::vector<Case> all_dim_sets() {
  std::vector<Case> calls;
  for (std::int64_t rank = 0; rank <= max_rank; ++rank) {
    Case c;
    c.shape.assign(static_cast<std::size_t>(rank), 1);
    calls.push_back(c);
    const std::uint64_t all = (std::uint64_t{1} << rank) - 1;
    std::vector<std::uint64_t> sets{all, 0x55555555 & all, 0xaaaaaaaa & all, 1, 2, all - all / 2};
    if (rank <= 5) {
      sets.resize(all + 1);
      std::iota(sets.begin(), sets.end(), 0);
    }
    for (const std::uint64_t set : sets) {
      c.dims = Index{};
      for (std::int64_t d = 0; d < rank; ++d) {
        if ((set >> d & 1U) != 0) c.dims->push_back(d);
      }
      calls.push_back(c);
    }
  }
  return calls;
}

/// The sets of dims that a line allows, on each path.
std::array<std::vector<Case>, path_names.size()> dim_sets_of(const Support& support) {
  static const std::vector<Case> all = all_dim_sets();
  std::array<std::vector<Case>, path_names.size()> sets;
  for (const Case& c : all) {
    std::vector<Case>& on_path = sets[static_cast<std::size_t>(path_of(c))];
    const bool is_needed = c.shape.size() <= 8 || on_path.empty();
    if (is_needed && support.allows_rank(std::ssize(c.shape)) && support.allows_dims(c))
      on_path.push_back(c);
  }
  return sets;
}

/// The kernel's operator and type, with the first result type that the line allows.
std::optional<Case> plain_call(const Kernel& kernel, const Support& support) {
  Case c;
  c.op = kernel.op;
  c.element = kernel.element;
  c.exact = kernel.exact;
  if (c.op == Op::prod && c.element.dtype == DType::opaque) c.user = UserOperator::affine;
  if (!support.allows_recipe(c.op, c.element) || !support.has_features(c)) return std::nullopt;
  fit_result(c, support);
  return is_valid_recipe(c) && support.allows_result(c) ? std::optional(c) : std::nullopt;
}

Signature signature_of(const Case& plain, const Support& support,
                       const std::vector<Case>& dim_sets) {
  Signature signature{&support, {}, {}};
  for (const Case& set : dim_sets) {
    // Such a library would take the call for another path's.
    if (as_meant(set, support.differences()).dims != set.dims) continue;
    if (results_of(plain) > 1 && std::ssize(set.shape) == max_rank) continue;
    Case& c = signature.calls.emplace_back(plain);
    c.shape = set.shape;
    c.dims = set.dims;
  }
  for (const Form form : {Form::into, Form::in_place, Form::allocating, Form::shared}) {
    if (support.allows("forms", name(form)) && (form != Form::in_place || !plain.op))
      signature.forms.push_back(form);
  }
  return signature;
}

}  // namespace

std::string Kernel::name() const {
  return fmt::format("{} {} {}{}{}", op_name(op), type_name(element), conformance::name(path),
                     exact ? " exact" : "", selects ? " selected" : "");
}

std::vector<std::optional<Op>> all_ops() {
  std::vector<std::optional<Op>> all{std::nullopt};
  for (std::size_t op = 0; op < detail::operator_facts.size(); ++op)
    all.emplace_back(static_cast<Op>(op));
  return all;
}

std::vector<Kernel> declared_kernels(const std::optional<Op>& op,
                                     std::span<const Support> supports) {
  std::vector<Kernel> kernels;
  for (const bool exact : {false, true}) {
    for (const Element element : all_types()) {
      for (std::size_t path = 0;
           path < path_names.size() && (!exact || (op && detail::facts(*op).takes_exact)); ++path)
        kernels.push_back({op, element, exact, static_cast<Path>(path)});
    }
  }
  for (const Support& support : supports) {
    if (!support.allows("ops", op_name(op))) continue;
    const auto dim_sets = dim_sets_of(support);
    for (Kernel& kernel : kernels) {
      const std::optional<Case> plain = plain_call(kernel, support);
      if (!plain) continue;
      Signature signature =
          signature_of(*plain, support, dim_sets[static_cast<std::size_t>(kernel.path)]);
      if (!signature.calls.empty() && !signature.forms.empty())
        kernel.signatures.push_back(std::move(signature));
    }
  }
  std::erase_if(kernels, [](const Kernel& kernel) { return kernel.signatures.empty(); });
  return kernels;
}

std::vector<Kernel> selecting(std::vector<Kernel> kernels) {
  for (Kernel& kernel : kernels) {
    kernel.selects = true;
    std::erase_if(kernel.signatures, [](const Signature& signature) {
      return possible_selections(signature.calls.front(), *signature.support) == Selections{};
    });
  }
  std::erase_if(kernels, [](const Kernel& kernel) { return kernel.signatures.empty(); });
  return kernels;
}

Undeclared undeclared_by(std::span<const Support> supports) {
  Undeclared undeclared;
  const auto add = [&](std::string_view key, const auto& words, const auto& has) {
    std::vector<std::string> missing;
    for (const std::string_view word : words) {
      if (std::none_of(supports.begin(), supports.end(),
                       [&](const Support& one) { return has(one, word); }))
        missing.emplace_back(word);
    }
    if (!missing.empty()) undeclared.emplace_back(key, missing);
  };
  for (const std::string_view key : undeclared_keys) {
    if (key == "paths" || key == "knobs") continue;
    add(key, Support::words_of(key), [&](const Support& one, std::string_view word) {
      return word == "none" || word == "dense" || one.allows(key, word);
    });
  }
  add("paths", path_names, [](const Support& one, std::string_view word) {
    const auto path = std::find(path_names.begin(), path_names.end(), word) - path_names.begin();
    return !dim_sets_of(one)[path].empty();
  });
  add("knobs", std::array{"items_per_thread", "block_size", "threads"},
      [](const Support& one, std::string_view word) { return one.nearest(word, 1).has_value(); });
  std::int64_t most = 0;
  for (const Support& one : supports) most = std::max(most, one.most_elements());
  if (most < INT64_MAX) undeclared.push_back({"elements", {fmt::format("past {}", most)}});
  return undeclared;
}

}  // namespace flipfold::conformance
