// Reading and writing weights files, built once.
#include "lockstep/weights/weight_files-inl.hpp"

namespace lockstep {
template void save_variables(const std::filesystem::path&, const std::vector<StoredVariable<float>>&,
                             safetensors::Metadata);
template void save_variables(const std::filesystem::path&, const std::vector<StoredVariable<const float>>&,
                             safetensors::Metadata);
}
