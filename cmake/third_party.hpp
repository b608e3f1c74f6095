// The costly headers of others. Checks that read many units or headers precompile them once.
#pragma once

#include <fmt/format.h>

#include <Eigen/Core>
#include <algorithm>
#include <any>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <filesystem>
#include <fstream>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <nlohmann/json.hpp>
#include <numeric>
#include <optional>
#include <random>
#include <ranges>
#include <set>
#include <span>
#include <thread>
#include <variant>
