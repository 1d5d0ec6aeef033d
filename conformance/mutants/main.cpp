// usage: mutant [FAULT (reverse | reduce) (whole | dims)]
//
// With no arguments it is the twin, which has no fault. README.md lists the others.
#include "twin.hpp"

namespace flipfold::mutants {
namespace {

class Mutant final : public adapter::HostAdapter {
 public:
  explicit Mutant(std::vector<std::string> words) : words_(std::move(words)) {
    if (!words_.empty() && words_.size() != 3)
      throw std::runtime_error("name a fault, its operation and its path");
  }

  adapter::Description describe() override {
    const std::string forms = " forms=into,alloc checks=none";
    return {"mutant",
            "1",
            {"ops=reverse types=u8,i16,f16,i32,f32,f64 checks=none",
             "ops=sum,min,max,argmax types=u8,i8,i32,f16,f32 results=default maps=abs,square" +
                 forms + " block_size=1:1024 items_per_thread=1:16",
             "ops=sum types=f32 results=default features=exact maps=abs,square" + forms,
             "ops=sum types=f32 results=default features=batch_invariant options=keepdims" + forms,
             "ops=prod types=bytes results=input features=operator,group block_size=1:1024" + forms,
             "ops=prod types=bytes features=finish" + forms}};
  }

  void run(const Call& call) override {
    if (call.user_operator == "paired") throw adapter::Unsupported("it takes one array");
    const bool reverses = call.op == "reverse";
    const bool whole = !call.dims || call.dims->size() == call.source.shape.size();
    const bool faulty =
        !words_.empty() && reverses == (words_[1] == "reverse") && whole == (words_[2] == "whole");
    (reverses               ? reverse
     : call.exact           ? sum_exactly
     : call.batch_invariant ? sum_in_one_order
     : call.user_operator   ? reduce_custom
                            : reduce)(call, Fault{faulty ? words_[0] : ""});
  }

 private:
  std::vector<std::string> words_;
};

}  // namespace
}  // namespace flipfold::mutants

int main(int argc, char** argv) {
  return flipfold::adapter::serve<flipfold::mutants::Mutant>(
      std::vector<std::string>(argv + 1, argv + argc));
}
