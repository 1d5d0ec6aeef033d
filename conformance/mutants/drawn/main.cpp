// usage: drawn_mutant [--classes (basic | statistics)] SEED (narrow | library) [twin]
//        drawn_mutant [--classes (basic | statistics)] SEED describe
#include <algorithm>
#include <charconv>
#include <iostream>

#include "declaration.hpp"
#include "kernels.hpp"
#include "witness.hpp"

namespace flipfold::drawn {
namespace {

void clobber(const Call& call, const Draw& draw) {
  const auto& out = call.destination;
  if (draw.is(Fault::into_source) && call.source.buffer != out.buffer) {
    // The first element serves as a counter of finished blocks, which is left at 0.
    std::memset(call.source.data<std::byte>(), 0, call.source.element_bytes);
  }
  if (draw.is(Fault::past_output) && out.size() % draw.lanes != 0) {
    // The last vector is stored with a mask that is one lane too long.
    std::byte* highest = out.data<std::byte>();
    for (std::size_t d = 0; d < out.shape.size(); ++d) {
      highest += std::max<std::int64_t>(0, out.strides[d] * (out.shape[d] - 1)) * out.element_bytes;
    }
    std::memset(highest + out.element_bytes, 0, out.element_bytes);
  }
}

class DrawnMutant final : public adapter::HostAdapter {
 public:
  DrawnMutant(const Draw& draw, bool narrow, bool twin)
      : draw_(draw), narrow_(narrow), twin_(twin) {}

  adapter::Description describe() override {
    return {"drawn_mutant", "1", narrow_ ? narrow_declaration(draw_) : library_declaration(draw_)};
  }

  void run(const Call& call) override {
    const Draw draw = !twin_ && reaches_fault(call, draw_) ? draw_ : Draw{};
    const View view = faulty_view(call, draw, plans_);
    if (call.op == "reverse") {
      reverse(call, view, draw);
    } else if (call.user_operator) {
      reduce_with_user_operator(call, view, draw);
    } else if (is_statistic(op_named(call.op)) || !selection_options(call).empty()) {
      reduce_selected(call, view, draw, terms_);
    } else {
      reduce(call, view, draw, scratches_);
    }
    clobber(call, draw);
  }

 private:
  Draw draw_;
  bool narrow_;
  bool twin_;
  PlanCache plans_;
  Scratches scratches_;
  Terms terms_;
};

/// No text here has a character that JSON escapes.
void print_description(std::uint64_t seed, const Draw& draw) {
  const auto text = [](const char* key, std::string_view value) {
    std::cout << ", \"" << key << "\": \"" << value << '"';
  };
  std::cout << R"({"seed": )" << seed;
  text("class", draw.recipe->fault_class);
  text("fault", draw.recipe->name);
  text("op", op_names[static_cast<int>(draw.op)]);
  text("type", draw.type.name);
  text("path", path_names[static_cast<int>(draw.path)]);
  text("option", draw.option);
  text("measure", measure_names[static_cast<int>(draw.recipe->measure)]);
  text("site", site_names[static_cast<int>(draw.site)]);
  text("narrow", narrow_declaration(draw).front());
  std::cout << R"(, "threshold": )" << draw.threshold << R"(, "tile": )" << draw.tile
            << R"(, "lanes": )" << draw.lanes << R"(, "blocks": )" << draw.blocks
            << R"(, "hangs": )" << (draw.is(Fault::no_progress) ? "true" : "false")
            << R"(, "witnesses": [)";
  const char* separator = "";
  for (const Witness& witness : witnesses(draw)) {
    std::cout << std::exchange(separator, ", ") << R"({"after": [)";
    if (!witness.earlier.empty()) std::cout << '"' << witness.earlier << '"';
    std::cout << R"(], "case": ")" << witness.line(draw) << R"("})";
  }
  std::cout << "]}\n";
}

std::optional<std::uint64_t> parse_seed(const std::string& word) {
  std::uint64_t seed = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), seed);
  if (error != std::errc{} || end != word.data() + word.size()) return std::nullopt;
  return seed;
}

/// Removes the option from the front of `words`, if it is there and valid.
Classes take_classes(std::vector<std::string>& words) {
  if (words.size() < 2 || words[0] != "--classes") return Classes::basic;
  const bool statistics = words[1] == "statistics";
  if (statistics || words[1] == "basic") words.erase(words.begin(), words.begin() + 2);
  return statistics ? Classes::statistics : Classes::basic;
}

int run(std::vector<std::string> words) {
  const Classes classes = take_classes(words);
  const auto seed = words.size() >= 2 ? parse_seed(words[0]) : std::nullopt;
  const bool twin = words.size() == 3 && words[2] == "twin";
  if (seed && words.size() == 2 && words[1] == "describe") {
    print_description(*seed, draw_from(*seed, classes));
    return 0;
  }
  if (seed && (words.size() == 2 || twin) && (words[1] == "narrow" || words[1] == "library")) {
    return adapter::serve<DrawnMutant>(draw_from(*seed, classes), words[1] == "narrow", twin);
  }
  std::cerr
      << "usage: drawn_mutant [--classes (basic | statistics)] SEED (narrow | library) [twin]\n"
         "       drawn_mutant [--classes (basic | statistics)] SEED describe\n";
  return 2;
}

}  // namespace
}  // namespace flipfold::drawn

int main(int argc, char** argv) {
  try {
    return flipfold::drawn::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
