// Does little but allocate: `allocating THREADS`. Each thread replaces a million entries of a map
// that holds 100,000, and loses one block.
#include <map>
#include <random>
#include <string>
#include <thread>
#include <vector>

namespace {

void* volatile lost;

void churn(unsigned seed) {
  std::minstd_rand random(seed);
  std::map<unsigned, std::string> texts;
  for (int round = 0; round < 1'000'000; ++round) {
    const auto key = static_cast<unsigned>(random() % 100'000);
    texts.erase(key);
    texts.emplace(key, std::string(16 + random() % 200, 'x'));
  }
  lost = new int;
  lost = nullptr;
}

}  // namespace

int main(int count, char** arguments) {
  std::vector<std::jthread> threads;
  while (count > 1 && threads.size() < std::stoul(arguments[1])) {
    threads.emplace_back(churn, threads.size() + 1);
  }
}
