#include "probe/specimen.hpp"

#include <algorithm>

#include "cases/words.hpp"
#include "core/text.hpp"
#include "generators/edits.hpp"
#include "generators/fit.hpp"
#include "judge/judge.hpp"

namespace flipfold::conformance {
namespace {

/// Two trees nearly always differ on a row that cancels, and on few of any other kind. The counts
/// are prime, so that every row comes to every place in a group of outputs.
constexpr std::int64_t most_cancelling_rows = 31;
constexpr std::int64_t most_other_rows = 251;
/// The rows are kept, so long ones are fewer.
constexpr std::int64_t most_kept_elements = std::int64_t{1} << 24;

Case with_revealing_data(Case c) {
  c.data.clear();
  c.run = 1;
  c.plants.clear();
  c.twice = false;
  if (c.form == Form::shared) c.form = Form::into;
  if (c.out_type) c.dtype = c.out_type;
  c.destination = {};
  c.out_shape.reset();
  c.out_type.reset();
  c.values = c.op == Op::prod ? Values::factors : Values::random;
  c.cancelling = is_plain_sum(c);
  c.rows = {0, std::clamp(most_kept_elements / element_count(reduced_shape(c)), std::int64_t{3},
                          c.cancelling ? most_cancelling_rows : most_other_rows)};
  return c;
}

}  // namespace

void check_can_probe(const Case& c) {
  const auto refuse = [&](const auto&... why) {
    detail::refuse("cannot probe ", quote(to_string(c)), ": ", why...);
  };
  if (!c.op || c.user) refuse("it takes only the built-in reductions");
  if (c.where || c.weights || !c.segments.empty()) refuse("it takes no where, weights or segments");
  if (const auto invalid = invalid_arguments(c, INT32_MAX); !invalid.empty())
    refuse("its ", invalid.front(), " is invalid");
  if (element_count(c.shape) == 0) refuse("it has no elements");
  if (!are_distinct(make_unfilled_memory(c).source.strided_dims(), c.element.size))
    refuse("its strides give two elements one place, so it cannot hold the probe's data");
}

bool is_plain_sum(const Case& c) {
  return (c.op == Op::sum || c.op == Op::mean) && is_float(c.element.dtype) &&
         c.map == Map::identity && !c.init;
}

Specimen::Specimen(WorkerTarget& target, const Case& given)
    : target_(target), call_(with_revealing_data(given)) {
  call_ = in_declared_form(call_, target.declaration().supports).value_or(call_);
}

Case Specimen::in_batch(std::int64_t outputs, std::int64_t first_row) const {
  Case c = call_;
  c.rows = {first_row % rows(), rows()};
  if (outputs == this->outputs()) return c;
  // They all go along the longest kept dim.
  const std::vector<bool> named = named_dims(c);
  std::optional<std::size_t> longest;
  for (std::size_t d = 0; d < named.size(); ++d) {
    if (named[d]) continue;
    if (!longest || call_.shape[d] >= call_.shape[*longest]) longest = d;
    c.shape[d] = 1;
  }
  c.shape[longest.value()] = outputs;
  if (c.source.strides && (outputs > call_.shape[*longest] || !takes(c)))
    c.source.strides = compacted(*c.source.strides, c.shape, 1, 0);
  return c;
}

bool Specimen::takes(const Case& c) const {
  return support_for(target_.declaration().supports, c) != nullptr;
}

Memory Specimen::make_unfilled(const Case& c) const {
  const Support* const support = support_for(target_.declaration().supports, c);
  if (support == nullptr) throw CannotTell("it does not declare " + quote(to_string(c)));
  Case stored = c;
  stored.out_type = support->narrow_positions(c);
  return make_unfilled_memory(stored);
}

Memory Specimen::run(const Case& c, const Memory& before) {
  if (Clock::now() > deadline_) throw OutOfTime();
  Memory after;
  const Outcome outcome = target_.run(c, before, after);
  if (outcome.status == Outcome::Status::done) return after;
  throw CannotTell("on " + quote(to_string(c)) + ", " + judge_outcome(outcome).detail);
}

Results Specimen::run(const Case& c) {
  Memory before = make_unfilled(c);
  fill_rows(before, c, [&](std::int64_t number) -> const Bytes& {
    Bytes& row = rows_[number];
    if (row.empty()) row = draw_row(c, number);
    return row;
  });
  const Memory after = run(c, before);
  Results results{c, std::vector<Bytes>(static_cast<std::size_t>(output_count(c)))};
  for (std::int64_t output = 0; Bytes & bytes : results.outputs)
    bytes = output_of(after, c, output++);
  return results;
}

Replay Specimen::replay_of(const Results& results, std::int64_t output) const {
  return {to_string(results.call), output,
          describe_output(results.outputs[output], make_unfilled(results.call))};
}

}  // namespace flipfold::conformance
