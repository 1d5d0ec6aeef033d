// usage: probed SEED [truth]
//
// A sum of rows whose tree, precision and dependence on the batch and the layout are drawn from the
// seed. With `truth` it prints its case and what `flipfold probe` should find, as JSON. It shares
// no code with the probe, and counts its longest chain by running its own tree on depths.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <random>
#include <span>

#include "flipfold_adapter.hpp"

namespace flipfold::mutants {
namespace {

using Size = std::int64_t;

enum class Join : std::uint8_t { in_order, backwards, neighbours, halves };

/// A row is cut into blocks, and a block's terms go to its lanes in turn.
struct Tree {
  Size block;
  Size lanes;
  Size unroll;  ///< So many terms of a lane are added to each other first.
  Join of_lanes;
  Join of_blocks;
  Size head = 0;  ///< The first terms are added by themselves, and join at the end.
};

template <class T>
T joined(std::span<T> parts, Join how, const auto& add) {
  const Size count = std::ssize(parts);
  if (count == 1) return parts[0];
  if (how == Join::neighbours) {
    return add(joined(parts.first(count / 2), how, add),
               joined(parts.subspan(count / 2), how, add));
  }
  if (how == Join::halves) {
    const Size half = (count + 1) / 2;
    for (Size i = 0; i + half < count; ++i) parts[i] = add(parts[i], parts[i + half]);
    return joined(parts.first(half), how, add);
  }
  if (how == Join::backwards) std::ranges::reverse(parts);
  T total = parts[0];
  for (const T& part : parts.subspan(1)) total = add(total, part);
  return total;
}

template <class T>
T folded(std::span<const T> row, const Tree& tree, const auto& add_in_lane, const auto& add) {
  std::vector<T> blocks;
  std::vector<T> lanes;
  for (Size first = tree.head; first < std::ssize(row); first += tree.block) {
    const Size end = std::min(first + tree.block, std::ssize(row));
    lanes.clear();
    for (Size lane = first; lane < std::min(first + tree.lanes, end); ++lane) {
      T total{};
      for (Size at = lane; at < end; at += tree.lanes * tree.unroll) {
        T step = row[at];
        for (Size k = 1; k < tree.unroll && at + k * tree.lanes < end; ++k)
          step = add_in_lane(step, row[at + k * tree.lanes]);
        total = at == lane ? step : add_in_lane(total, step);
      }
      lanes.push_back(total);
    }
    blocks.push_back(joined(std::span(lanes), tree.of_lanes, add));
  }
  const T body = joined(std::span(blocks), tree.of_blocks, add);
  if (tree.head == 0) return body;
  lanes.assign(row.begin(), row.begin() + tree.head);
  return add(joined(std::span(lanes), Join::in_order, add), body);
}

/// To nearest, with ties to even. 11 bits have the range of an f16.
double rounded(double x, int bits) {
  if (bits == 53) return x;
  if (bits == 11 && !(std::abs(x) < 65520)) return x * HUGE_VAL;
  if (bits == 11 && std::abs(x) < 0x1p-14) return (x + 0x1.8p28) - 0x1.8p28;
  const double scaled = x * (static_cast<double>(std::int64_t{1} << (53 - bits)) + 1);
  return scaled - (scaled - x);
}

enum class Batches : std::uint8_t { same, from_one_on, at_one_only, whole_groups };
enum class Layouts : std::uint8_t { same, peeled, columns_in_order };

struct Kernel {
  explicit Kernel(std::uint64_t seed) : random(seed) {
    terms = between(50, pick<Size>({300, 3000, 3000, 20'000}));
    rows = between(5, pick<Size>({20, 90}));
    is_mean = between(0, 4) == 0;
    lane_bits = pick({8, 11, 24, 24, 24, 53});
    merge_bits = between(0, 2) == 0 ? pick({8, 11, 24, 53}) : lane_bits;
    const auto join = [&] { return static_cast<Join>(between(0, 3)); };
    tree = {pick<Size>({terms, terms, 2, 128, between(16, 1000)}), pick<Size>({1, 1, 4, 8, 12}),
            pick<Size>({1, 1, 2, 4}), join(), join()};
    // Each of the two widths then has a total of its own, below the result.
    if (tree.block < 4 * tree.lanes || tree.lanes == 1) merge_bits = lane_bits;
    other = {terms / 3, tree.lanes + 1, 1, Join::neighbours, Join::in_order};
    batches = static_cast<Batches>(between(0, 3));
    threshold = between(2, rows);
    layouts = static_cast<Layouts>(between(0, 2));
    repeats = between(0, 7) != 0;
  }

  Size between(Size low, Size high) { return low + static_cast<Size>(random() % (high - low + 1)); }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[between(0, std::ssize(choices) - 1)];
  }

  /// The case's own first row has `tree`, so that is the one whose chain is to be found.
  Tree tree_for(Size batch, Size row, bool are_columns, Size misalignment) const {
    if (are_columns && batch > 1 && layouts == Layouts::columns_in_order)
      return {terms, 3, 1, Join::backwards, Join::in_order};
    const bool is_other = batches == Batches::from_one_on ? batch < threshold
                          : batches == Batches::at_one_only
                              ? (batch == threshold) != (rows == threshold)
                          : batches == Batches::whole_groups ? row >= batch / threshold * threshold
                                                             : false;
    Tree chosen = is_other ? other : tree;
    if (layouts == Layouts::peeled) chosen.head = misalignment;
    return chosen;
  }

  void print_truth() const {
    const auto deeper = [](Size a, Size b) { return std::max(a, b) + 1; };
    const std::vector<Size> depths(static_cast<std::size_t>(terms));
    const auto known = [&](const std::string& text) { return repeats ? text : "null"; };
    const auto word = [](bool answer) { return answer ? "true" : "false"; };
    const bool is_invariant = batches == Batches::same;
    std::printf(
        R"({"case": "%s f32[%ld,%ld] dims=1", "repeatable": %s, "batch_invariant": %s, )"
        R"("first_batch": %s, "layout_invariant": %s, "accumulator_bits": %d, "longest_chain": %s, )"
        R"("has_too_little_range": %s})",
        is_mean ? "mean" : "sum", rows, terms, word(repeats), known(word(is_invariant)).c_str(),
        known(is_invariant ? "null" : std::to_string(threshold)).c_str(),
        known(word(layouts == Layouts::same)).c_str(), std::min(lane_bits, merge_bits),
        known(std::to_string(folded(std::span(depths), tree, deeper, deeper))).c_str(),
        word(std::min(lane_bits, merge_bits) == 11 && std::max(lane_bits, merge_bits) == 53));
  }

  std::mt19937_64 random;
  Size terms;
  Size rows;
  bool is_mean;
  int lane_bits;
  int merge_bits;
  Tree tree;
  Tree other;
  Batches batches;
  Size threshold;
  Layouts layouts;
  bool repeats;
};

class Probed final : public adapter::HostAdapter {
 public:
  explicit Probed(std::uint64_t seed) : kernel_(seed) {}

  adapter::Description describe() override {
    return {"probed",
            "1",
            {"ops=sum,mean types=f32 results=default ranks=2 dims=one options=none checks=none "
             "forms=into layouts=offset,permuted out_layouts=dense"}};
  }

  void run(const Call& call) override {
    const std::size_t along = call.along(0) ? 0 : 1;
    const Size batch = call.source.shape[1 - along];
    const Size step = call.source.strides[along];
    const auto in_bits = [](int bits) {
      return [bits](double a, double b) { return rounded(a + b, bits); };
    };
    // One that does not repeat takes its terms in another order now and then, as atomics would.
    const bool is_disturbed = !kernel_.repeats && noise_() % 8 == 0;
    std::vector<double> row(static_cast<std::size_t>(call.source.shape[along]));
    for (Size r = 0; r < batch; ++r) {
      const float* const first = call.source.data<float>() + r * call.source.strides[1 - along];
      for (Size i = 0; i < std::ssize(row); ++i) row[i] = first[i * step];
      if (is_disturbed) std::rotate(row.begin(), row.begin() + std::ssize(row) / 3, row.end());
      const Tree tree = kernel_.tree_for(batch, r, step != 1, call.source.offset / 4 % 4);
      const double sum =
          folded<double>(row, tree, in_bits(kernel_.lane_bits), in_bits(kernel_.merge_bits));
      call.destination.data<float>()[r] =
          static_cast<float>(call.op == "mean" ? sum / static_cast<double>(row.size()) : sum);
    }
  }

 private:
  Kernel kernel_;
  std::mt19937_64 noise_{1};  // NOLINT(bugprone-random-generator-seed): a test repeats
};

}  // namespace
}  // namespace flipfold::mutants

int main(int argc, char** argv) try {
  const std::uint64_t seed = std::stoull(argc > 1 ? argv[1] : "");
  if (argc == 2) return flipfold::adapter::serve<flipfold::mutants::Probed>(seed);
  flipfold::mutants::Kernel(seed).print_truth();
} catch (const std::exception&) {
  std::fputs("usage: probed SEED [truth]\n", stderr);
  return 2;
}
