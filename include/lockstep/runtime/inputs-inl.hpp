// Checks and records what is added to `Inputs`.
#pragma once

#include "lockstep/runtime/inputs.hpp"

namespace lockstep {

LOCKSTEP_COMPILED void Inputs::add_elements(const void* data, bool is_bytes, const Dims& dims,
                                            std::span<const Affine> normalisation) {
  if (count == ops::max_inputs) throw Error("{}", problem::too_many_inputs.text);
  if (dims.without_front().size() == 0) throw Error("input {} is empty: it is {}", count, to_string(dims));
  if (count > 0 && dims[0] != batch) throw Error("input {} has {} samples but input 0 has {}", count, dims[0], batch);
  batch = dims[0];
  const Index per_sample = batch * dims.channels(), given = std::ssize(normalisation);
  if (given != 0 && given != per_sample && (dims.rank() < 3 || given != per_sample * dims[1])) {
    throw Error("pixels of {} need an Affine for each channel of each sample or frame, not {}", to_string(dims), given);
  }
  const Index run = given == 0 ? dims.without_front().size() : dims.size() / (given / dims.channels());
  shapes[count] = dims.without_front();
  sources[count++] = {data, is_bytes, given == 0 ? nullptr : normalisation.data(), run};
}

LOCKSTEP_COMPILED void Inputs::set_lengths(std::span<const Index> lengths) {
  const int k = count - 1;
  if (std::ssize(lengths) != batch) throw Error("input {} has {} samples but {} lengths", k, batch, lengths.size());
  for (const Index length : lengths) {
    if (length < 0 || length > shapes[k][0])
      throw Error("input {} has {} steps, so a length cannot be {}", k, shapes[k][0], length);
  }
  sources[k].lengths = lengths.data();
}

LOCKSTEP_COMPILED void Inputs::set_state(StreamState& stream) {
  if (state && state != &stream) throw Error("the inputs of one call must share one state");
  if (!stream.values.empty() && stream.batch != batch) {
    throw Error("the state is that of {} samples, but the batch has {}", stream.batch, batch);
  }
  stream.batch = batch;
  state = &stream;
}

LOCKSTEP_COMPILED Inputs Inputs::slice(Index first, Index size) const {
  Inputs part = *this;
  part.batch = size;
  part.first_state += first;
  for (int k = 0; k < count; ++k) {
    ops::InputSource& source = part.sources[k];
    const Index skipped = first * shapes[k].size();
    source.data =
        static_cast<const std::byte*>(source.data) + (source.is_bytes ? skipped : skipped * Index{sizeof(float)});
    if (source.lengths) source.lengths += first;
    if (source.normalisation) source.normalisation += skipped / source.run * shapes[k].channels();
  }
  return part;
}

}  // namespace lockstep
