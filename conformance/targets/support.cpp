#include "targets/support.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "cases/words.hpp"
#include "core/text.hpp"
#include "oracle/clause.hpp"

namespace flipfold::conformance {
namespace {

using Words = std::vector<std::string_view>;

/// Each key that takes words, with those that it may have. The others take numbers.
const std::map<std::string_view, Words>& vocabulary() {
  static const auto table = [] {
    const Words layouts{"dense", "offset", "permuted", "gaps", "negative", "broadcast"};
    std::map<std::string_view, Words> keys{
        {"ops", {"reverse"}},
        {"types", {"bytes"}},
        {"results", {"default", "input", "f32", "f64", "u32", "i32"}},
        {"layouts", layouts},
        {"out_layouts", layouts},
        {"forms", {form_names.begin(), form_names.end()}},
        {"dims", {"omitted", "every", "none", "one", "two", "more", "last", "innermost"}},
        {"options", {"none", "range", "init", "map", "keepdims", "empty", "correction"}},
        {"maps", {detail::map_names.begin(), detail::map_names.end()}},
        {"checks",
         {"none", "dims", "range", "rank", "type", "dtype", "map", "init", "empty", "destination",
          "knobs", "exact", "correction", "skip_nan", "where", "weights", "segments", "indices"}},
        {"features",
         {"exact", "operator", "group", "exact_mean", "skip_nan", "where", "weights", "segments",
          "indices", "finish", "batch_invariant"}},
        {"differences", {}}};
    for (const detail::OperatorFacts& op : detail::operator_facts) keys["ops"].push_back(op.name);
    for (int type = 0; type < static_cast<int>(DType::opaque); ++type)
      keys["types"].push_back(name(static_cast<DType>(type)));
    for (const auto& [difference, clause] : named_differences())
      keys["differences"].push_back(difference);
    return keys;
  }();
  return table;
}

/// The words of `layouts` that a view needs, besides "dense".
Words layout_words(const Index& shape, const Placement& placement) {
  Words words;
  if (placement.offset != 0) words.emplace_back("offset");
  if (!placement.strides) return words;
  std::vector<std::pair<std::int64_t, std::int64_t>> steps;  // Innermost first, if row-major.
  for (std::size_t d = shape.size(); d-- > 0;) {
    const std::int64_t stride = (*placement.strides)[d];
    if (shape[d] == 1) continue;
    if (stride <= 0) words.emplace_back(stride == 0 ? "broadcast" : "negative");
    if (stride != 0) steps.emplace_back(std::abs(stride), std::max<std::int64_t>(shape[d], 1));
  }
  if (!std::is_sorted(steps.begin(), steps.end())) words.emplace_back("permuted");
  std::sort(steps.begin(), steps.end());
  std::int64_t dense = 1;
  for (const auto& [stride, extent] : steps) {
    if (stride != dense) words.emplace_back("gaps");
    dense = element_count({dense, extent});
  }
  return words;
}

}  // namespace

Support::Support(std::string_view line) {
  Words keys{"ranks", "elements", "items_per_thread", "block_size", "threads", "group_size"};
  for (const auto& [key, words] : vocabulary()) keys.push_back(key);
  for (const std::string_view field : split(line, " \t")) {
    const std::size_t equals = field.find('=');
    const std::string key(keys[parse_name("a key of supports", field.substr(0, equals), keys)]);
    const Words values =
        split(equals == std::string_view::npos ? "" : field.substr(equals + 1), ",");
    if (values.empty()) detail::refuse(key, " needs a value, after an =");
    for (const std::string_view value : values) {
      if (const auto known = vocabulary().find(key); known != vocabulary().end()) {
        (key == "differences" ? differences_ : words_[key])
            .emplace_back(known->second[parse_name(key, value, known->second)]);
      } else if (value.find(':') == std::string_view::npos) {
        ranges_[key].emplace_back(parse_integer(key, value), parse_integer(key, value));
      } else {
        const Range range = parse_range(key, value);
        ranges_[key].emplace_back(range.start, range.stop);
      }
    }
  }
  const Words& ops = vocabulary().at("ops");  // The first is reverse.
  words_.try_emplace("ops", ops.begin(), ops.begin() + 1 + original_operators);
}

const Words& Support::words_of(std::string_view key) { return vocabulary().at(key); }

bool Support::allows(std::string_view key, std::string_view word) const {
  const auto found = words_.find(key);
  if (found == words_.end()) return key != "features";
  return std::find(found->second.begin(), found->second.end(), word) != found->second.end();
}

bool Support::within(std::string_view key, std::int64_t number) const {
  return nearest(key, number).value_or(number) == number;
}

std::optional<std::int64_t> Support::nearest(std::string_view knob, std::int64_t wanted) const {
  const auto found = ranges_.find(knob);
  if (found == ranges_.end()) return std::nullopt;
  std::int64_t best = std::min_element(found->second.begin(), found->second.end())->first;
  for (const auto& [low, high] : found->second) {
    if (low <= wanted) best = std::max(best, std::min(wanted, high));
  }
  return best;
}

bool Support::allows_recipe(const std::optional<Op>& op, Element element) const {
  return allows("ops", op_name(op)) && allows("types", type_name(element));
}

bool Support::has_features(bool exact, std::optional<UserOperator> user, bool group) const {
  const auto has = [&](bool used, const char* word) { return !used || allows("features", word); };
  return has(exact, "exact") &&
         has(user.has_value(), user == UserOperator::finished ? "finish" : "operator") &&
         has(group, "group");
}

bool Support::has_features(const Case& c) const {
  const auto has = [&](bool used, const char* word) { return !used || allows("features", word); };
  const auto has_side = [&](const auto& side) {
    const std::optional<Side>& given = c.*side.second;
    return !given || (allows("features", side.first) &&
                      allows_view("layouts", given->shape.value_or(c.shape), given->placement));
  };
  // An adapter that is older than the variance would not know to refuse a correction.
  const bool knows_correction =
      allows("ops", "var") || allows("ops", "std") || allows("ops", "mean_var");
  return has_features(c.exact, c.user, c.group.has_value()) &&
         has(c.exact && c.op == Op::mean, "exact_mean") && has(c.skip_nan, "skip_nan") &&
         has(!c.segments.empty(), "segments") && has(c.indices, "indices") &&
         has(c.batch_invariant, "batch_invariant") &&
         std::all_of(sides.begin(), sides.end(), has_side) &&
         (!c.correction || (knows_correction && allows("options", "correction")));
}

bool Support::allows_result(const Case& c) const {
  return allows_own_result(c) || narrow_positions(c);
}

std::optional<DType> Support::narrow_positions(const Case& c) const {
  using enum detail::ResultRule;
  const bool counts =
      c.op && (detail::facts(*c.op).result == position || detail::facts(*c.op).result == tally);
  if (!counts || c.dtype || c.out_type || allows("results", "default")) return std::nullopt;
  const std::int64_t terms = element_count(reduced_shape(c));
  if (allows("results", "u32") && terms <= UINT32_MAX) return DType::u32;
  if (allows("results", "i32") && terms <= INT32_MAX) return DType::i32;
  return std::nullopt;
}

bool Support::allows_own_result(const Case& c) const {
  const Element result = destination_element(c);
  Case plain;
  plain.op = c.op;
  plain.element = c.element;
  plain.user = c.user;
  return !c.op || (is_float(result.dtype) && allows("results", type_name(result))) ||
         (result == c.element && allows("results", "input")) ||
         (result == destination_element(plain) && allows("results", "default"));
}

bool Support::allows_dims(const Case& c) const {
  if (!c.dims) return allows("dims", "omitted");
  const std::int64_t rank = std::ssize(c.shape);
  const std::int64_t count = std::ssize(*c.dims);
  const bool trailing =
      count > 0 && std::all_of(c.dims->begin(), c.dims->end(), [&](std::int64_t dim) {
        return (dim < 0 ? dim + rank : dim) >= rank - count;
      });
  return allows("dims", count == 0   ? "none"
                        : count == 1 ? "one"
                        : count == 2 ? "two"
                                     : "more") ||
         (count == rank && allows("dims", "every")) || (trailing && allows("dims", "last")) ||
         (trailing && count == 1 && allows("dims", "innermost"));
}

bool Support::allows_view(std::string_view key, const Index& shape,
                          const Placement& placement) const {
  const Words needed = layout_words(shape, placement);
  return std::all_of(needed.begin(), needed.end(),
                     [&](std::string_view word) { return allows(key, word); });
}

bool Support::allows(const Case& c) const {
  const auto option = [&](bool used, const char* word) { return !used || allows("options", word); };
  const std::int64_t elements = element_count(c.shape);
  const bool described =
      allows_recipe(c.op, c.element) && allows_result(c) && allows_dims(c) && has_features(c) &&
      (!c.group || within("group_size", element_count(*c.group))) &&
      allows("forms", name(c.form)) && allows_rank(std::ssize(c.shape)) &&
      within("elements", elements) && option(c.range.has_value(), "range") &&
      option(c.init.has_value(), "init") && option(c.keepdims, "keepdims") &&
      option(elements == 0, "empty") &&
      (c.map == Map::identity || (allows("options", "map") && allows("maps", name(c.map)))) &&
      allows_view("layouts", c.shape, c.source) &&
      allows_view("out_layouts", destination_shape(c), c.destination);
  if (!described) return false;

  const int max_block_size = static_cast<int>(nearest("block_size", INT32_MAX).value_or(1));
  const std::vector<std::string> invalid =
      invalid_arguments(as_meant(c, differences_), max_block_size, differences_);
  std::size_t invalid_knobs = 0;
  for (const auto& [knob, member] : knobs) {
    if (!(c.*member)) continue;
    const bool is_invalid = std::find(invalid.begin(), invalid.end(), knob) != invalid.end();
    invalid_knobs += is_invalid ? 1 : 0;
    if (!ranges_.contains(knob) ||
        !(is_invalid ? allows("checks", "knobs") : within(knob, *(c.*member))))
      return false;
  }
  return invalid.size() == invalid_knobs || allows("checks", invalid.front());
}

const Support* support_for(std::span<const Support> supports, const Case& c) {
  const auto found = std::find_if(supports.begin(), supports.end(),
                                  [&](const Support& one) { return one.allows(c); });
  return found == supports.end() ? nullptr : &*found;
}

std::string everything(const DeviceInfo& device) {
  // On the CPU, each work-item of a group is a thread of the system.
  return fmt::format(
      "ops={} features={} items_per_thread=1:1024 block_size=1:{} threads=1:1024 "
      "group_size=1:{}",
      fmt::join(vocabulary().at("ops"), ","), fmt::join(vocabulary().at("features"), ","),
      device.max_block_size, device.id == "cpu" ? 40 : device.max_block_size);
}

std::string_view op_name(const std::optional<Op>& op) { return op ? name(*op) : "reverse"; }

std::string_view type_name(Element element) {
  return element.dtype == DType::opaque ? "bytes" : name(element.dtype);
}

}  // namespace flipfold::conformance
