// The operators `affine`, `tally` and `finished`. Each thread of a group folds a run of terms, and
// the group folds its threads as a tree of neighbours.
#include <algorithm>
#include <cstring>
#include <functional>
#include <numeric>

#include "twin.hpp"

namespace flipfold::mutants {
namespace {

using Value = std::vector<std::uint8_t>;

class Folder {
 public:
  Folder(const Call& call, const Fault& fault)
      : call_(call),
        fault_(fault),
        affine_(call.user_operator == "affine"),
        finished_(call.user_operator == "finished"),
        size_(call.source.element_bytes),
        threads_(call.group ? std::accumulate(call.group->begin(), call.group->end(),
                                              std::int64_t{1}, std::multiplies())
                            : call.block_size.value_or(64)) {}

  void run() {
    const auto [outputs, terms] = split_dims(call_, fault_);
    std::vector<Value> totals;
    totals.reserve(outputs.count());
    for (std::int64_t number = 0; number < outputs.count(); ++number) {
      totals.push_back(fold(terms, call_.source.data<std::byte>() + outputs.start(number).first));
    }
    for (std::int64_t number = 0; number < outputs.count(); ++number) {
      // By the time that a later warp reads the result, the first has put the next one there.
      const bool late = fault_("scratch-reuse") && call_.group && number % threads_ >= 32 &&
                        number + 1 < outputs.count();
      std::memcpy(call_.destination.data<std::byte>() + outputs.start(number).second,
                  totals[number + (late ? 1 : 0)].data(), call_.destination.element_bytes);
    }
  }

 private:
  Value load(const std::byte* at) const {
    Value x(size_);
    std::memcpy(x.data(), at, size_);
    for (std::uint8_t& byte : x) byte = finished_ ? byte : affine_ ? byte | 16 : byte * 3 + 1;
    return x;
  }

  void add(Value& total, const Value& more) const {
    if (total.empty() || more.empty()) {
      total.insert(total.end(), more.begin(), more.end());
      return;
    }
    for (std::size_t i = 0; i < size_; ++i) {
      const int scale = more[i] >> 4;
      total[i] = affine_ ? (total[i] >> 4) * scale << 4 | (total[i] * scale + more[i]) % 16
                         : total[i] + more[i];
    }
  }

  Value fold(const Rows& terms, const std::byte* first) const {
    // A short reduction has a path of its own, which has neither of these.
    const std::int64_t count = terms.count() * terms.length();
    const bool striped = fault_("order") && count > 150;
    const std::size_t exchanged = fault_("value-size") && count > 45 ? size_ / 4 * 4 : size_;

    std::vector<Value> totals(threads_);
    for (std::int64_t row = 0, position = 0; row < terms.count(); ++row) {
      for (std::int64_t i = 0; i < terms.length(); ++i, ++position) {
        add(totals[striped ? position % threads_ : position * threads_ / count],
            load(first + terms.start(row).first + terms.in(i)));
      }
    }
    for (std::int64_t span = 1; span < threads_; span *= 2) {
      for (std::int64_t t = 0; t + span < threads_; t += 2 * span) {
        Value next = totals[t + span];
        if (!next.empty()) std::fill(next.begin() + exchanged, next.end(), 0);
        add(totals[t], next);
      }
    }
    Value total(call_.init ? size_ : 0);
    if (call_.init) std::iota(total.begin(), total.end(), std::stoi(*call_.init));
    add(total, totals[0]);
    return finished_ ? finish(fault_("finish") && count > 60 ? totals[0] : total) : total;
  }

  static Value finish(const Value& total) {
    std::uint64_t result = 1;
    for (const std::uint8_t byte : total) result = result * 3 + byte;
    Value bytes(sizeof result);
    std::memcpy(bytes.data(), &result, sizeof result);
    return bytes;
  }

  const Call& call_;
  const Fault& fault_;
  bool affine_;
  bool finished_;
  std::size_t size_;
  std::int64_t threads_;
};

}  // namespace

void reduce_custom(const Call& call, const Fault& fault) { Folder(call, fault).run(); }

}  // namespace flipfold::mutants
