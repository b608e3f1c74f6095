// Fails unless both instruction sets learn, and agree.
#include <cmath>
#include <vector>

std::vector<float> train_plain();
std::vector<float> train_native();

int main() {
  const std::vector<float> plain = train_plain(), native = train_native();
  bool right = plain[2] < plain[0];
  for (std::size_t i = 0; i < plain.size(); ++i) right = right && std::abs(plain[i] - native[i]) < 1e-4F;
  return right ? 0 : 1;
}
