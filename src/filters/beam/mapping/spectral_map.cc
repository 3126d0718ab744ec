#include "filters/beam/mapping/spectral_map.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

namespace headrace::beam {
namespace {

// In few blocks, sources seem alike by chance, and MVDR cancels one with another.
double loading_for(int microphones, int64_t blocks) {
  return std::clamp(std::pow(microphones / static_cast<double>(blocks), 2), 1e-3,
                    4.0 * microphones);
}

// With the rows of a map for each band.
Survey stacked(Survey survey, size_t bands) {
  constexpr size_t kMaxValues = size_t{1} << 26;
  const size_t points = survey.shape.samples();
  if (bands * points > kMaxValues) {
    throw UsageError(
        "{} bands are too many for {} points, for which the limit is {}; take a larger step, or "
        "fewer bands",
        bands, points, kMaxValues / points);
  }
  survey.shape.rows *= std::max(1, static_cast<int>(bands));
  return survey;
}

}  // namespace

SpectralMap::SpectralMap(Survey survey, const SpectralOptions& options)
    : WindowedMap(stacked(std::move(survey), options.bands.size())), options_(options) {
  if (options.bands.empty()) options_.bands = {options.bins};
  mapped_bins_ = bins_in(options_.bands);
  options_.bins = {mapped_bins_.front(), mapped_bins_.back() + 1 - mapped_bins_.front()};
  if (is(SpectralMethod::music) && sources(microphones()) >= microphones()) {
    throw UsageError("MUSIC finds at most {} sources with {} microphones, not {}",
                     microphones() - 1, microphones(), sources(microphones()));
  }
  if (is(SpectralMethod::orthogonal) && options.sources > microphones()) {
    throw UsageError("--sources: {} microphones have only {} eigenvalues, not {}", microphones(),
                     microphones(), options.sources.value_or(0));
  }
  check_matrix_size(options_.bins.count, microphones(), microphones());
  if (is(SpectralMethod::mvdr) || is(SpectralMethod::music) || is(SpectralMethod::functional))
    options_.removes_diagonal = false;
  if (is(SpectralMethod::srp_phat)) options_.removes_diagonal = true;
  // Every form aims at the same sources. With this one DAMAS is a least-squares fit, which
  // converges.
  if (is(SpectralMethod::damas) && !options.iterations) options_.steering = Steering::true_location;
}

int SpectralMap::sources(int working) const {
  return options_.sources.value_or(is(SpectralMethod::orthogonal) ? std::min(16, working / 2) : 1);
}

double SpectralMap::cpu_seconds_per_frame(int64_t length) const {
  const double size = microphones();
  double per_point = 20 + 2 * size;
  if (is(SpectralMethod::music)) per_point = 40;
  if (is(SpectralMethod::clean_sc)) per_point = 30 * size;
  if (is(SpectralMethod::damas)) per_point *= Damas::cost_in_maps(options_.iterations);
  if (is(SpectralMethod::orthogonal)) per_point = 20 + 12 * sources(microphones());
  double bin = 1.2e-11 * points() * size * per_point;
  if (has_eigenvectors()) bin += 2e-9 * size * size * size;
  const double map = bin * static_cast<double>(mapped_bins_.size());
  const int bins = options_.bins.count + (options_.tone_band ? options_.block / 2 : 0);
  const double transforms = options_.tone_band ? 1.5 : 1;
  const double block = 4e-9 * size * options_.block * transforms + 6e-11 * size * size * bins;
  return block / options_.hop +
         map / static_cast<double>(std::min(length, survey().window.value_or(length)));
}

// Removing the diagonal loses a share of the signal.
double SpectralMap::diagonal_scale() const {
  const double working = survey().microphones.working();
  return options_.removes_diagonal ? std::sqrt(working / (working - 1)) : 1;
}

std::vector<float> SpectralMap::cells_of(
    const std::function<std::vector<Arrival>(const Target&)>& of) const {
  std::vector<float> cells(size_t{2} * points() * microphones());
  for (int point = 0; point < points(); ++point) {
    size_t at = size_t{kCell} * (point / kTile) * microphones() + point % kTile;
    for (const Arrival& arrival : of(target(point))) {
      cells[at] = static_cast<float>(arrival.gain);
      cells[at + kTile] = static_cast<float>(arrival.seconds * survey().rate / options_.block);
      at += kCell;
    }
  }
  return cells;
}

void SpectralMap::steer() {
  const Microphones& array = survey().microphones;
  std::vector<float> energies;
  const auto weights_for = [&, usual_scale = diagonal_scale()](const Target& target) {
    std::vector<Arrival> weights = array.weights_for(target, options_.steering);
    const double energy = energy_of(weights);
    energies.push_back(static_cast<float>(energy));
    // MVDR is given the sound that these weights would pass unchanged, and MUSIC its direction
    // alone.
    const double scale = is(SpectralMethod::mvdr)    ? 1 / energy
                         : is(SpectralMethod::music) ? 1 / std::sqrt(energy)
                                                     : usual_scale;
    for (Arrival& weight : weights) weight.gain *= scale;
    return weights;
  };
  kernels().compute().replace(steering_, cells_of(weights_for));
  if (is(SpectralMethod::functional)) kernels().compute().replace(energies_, energies);
  if (damas_) {
    damas_->set_transfers(
        cells_of([&](const Target& target) { return array.arrivals_from(target); }),
        array.working(), diagonal_scale());
  }
}

FormParameters SpectralMap::describe_forms() const {
  const int rows = is(SpectralMethod::music) ? sources(microphones()) : microphones();
  return {.kind = is(SpectralMethod::music)  ? kSubspaceForm
                  : is(SpectralMethod::mvdr) ? kInverseForm
                                             : kCrossForm,
          .microphones = microphones(),
          .rows = rows,
          .pitch = round_up<int>(rows, kRowPadding),
          .first_bin = options_.bins.first,
          .points = points(),
          .diagonal = options_.removes_diagonal ? 0.0F : 1.0F,
          .least = static_cast<float>(options_.min_divisor)};
}

WindowedMap::Cutting SpectralMap::set_up() {
  const int floats_at_once = kernels().wants_many_items() ? 1 << 22 : 1 << 21;
  Cutting cutting{options_.block, options_.hop,
                  std::clamp(floats_at_once / options_.block / microphones(), 1, 256)};
  if (options_.tone_band && cutting.max_blocks > ToneSearch::kHopsInLongBlock)
    cutting.max_blocks -= cutting.max_blocks % ToneSearch::kHopsInLongBlock;
  if (survey().window)
    cutting.max_blocks = static_cast<int>(
        std::clamp<int64_t>(cutting.blocks_in(*survey().window), 1, cutting.max_blocks));
  fourier_.emplace(kernels(), make_taper(options_.taper, options_.block), options_.hop,
                   microphones(), cutting.max_blocks, options_.bins);
  spectra_ = fourier_->allocate_spectra();
  cross_.emplace(kernels(), microphones(), options_.bins.count,
                 CrossSpectra::Needs{is(SpectralMethod::mvdr),
                                     is(SpectralMethod::music) ? sources(microphones()) : 0});
  if (options_.tone_band) {
    tones_.emplace(kernels(), survey(), *fourier_, options_.block, cutting.max_blocks,
                   *options_.tone_band);
  }
  steering_ = kernels().allocate_floats(size_t{2} * points() * microphones());
  if (is(SpectralMethod::functional)) energies_ = kernels().allocate_floats(points());
  bin_numbers_ = kernels().compute().store(mapped_bins_);
  std::vector<float> gains(mapped_bins_.size(), 1);
  for (size_t i = 0; i < gains.size() && options_.weighting != nullptr; ++i)
    gains[i] =
        static_cast<float>(options_.weighting(mapped_bins_[i] * survey().rate / options_.block));
  band_sums_.emplace(kernels(), options_.bands,
                     is(SpectralMethod::music) || is(SpectralMethod::srp_phat),
                     static_cast<int>(survey().shape.samples() / options_.bands.size()), points(),
                     gains, options_.band_gains);

  const int form_floats = 2 * microphones() * describe_forms().pitch;
  bins_at_once_ = std::min({static_cast<int>(mapped_bins_.size()), 512,
                            2 * floats_at_once / std::max(points(), form_floats)});
  forms_ = kernels().allocate_floats(bins_at_once_ * form_floats);
  maps_ = kernels().allocate_floats(bins_at_once_ * points());
  peaks_ = kernels().compute().allocate(bins_at_once_ * sizeof(Peaks));
  weights_ = kernels().allocate_floats(bins_at_once_);
  if (is(SpectralMethod::clean_sc))
    clean_states_ = kernels().compute().allocate(bins_at_once_ * sizeof(CleanState));
  if (is(SpectralMethod::clean_sc) || is(SpectralMethod::damas))
    sources_ = kernels().allocate_floats(bins_at_once_ * points());
  if (is(SpectralMethod::damas)) {
    damas_.emplace(kernels(), describe_forms(), static_cast<int>(survey().targets.size()),
                   survey().shape.columns, bins_at_once_, options_.iterations);
  }
  if (has_eigenvectors()) {
    eigenvectors_.emplace(kernels(), *cross_, microphones(), bins_at_once_,
                          is(SpectralMethod::orthogonal) ? sources(microphones()) : 0);
  }
  steer();
  return cutting;
}

void SpectralMap::add(Address samples, int blocks, int64_t earlier) {
  fourier_->forward(samples, (blocks - 1) * options_.hop + options_.block, blocks, spectra_);
  if (is(SpectralMethod::srp_phat)) fourier_->whiten(blocks, spectra_);
  cross_->add(spectra_, fourier_->signal_pitch(), blocks, earlier > 0 ? 1 : 0);
  if (tones_) tones_->add(samples, blocks, earlier == 0);
}

Address SpectralMap::finish(int64_t blocks) {
  const bool has_changed = leave_out_dead();
  if (!has_working(is(SpectralMethod::music) ? sources(microphones()) + 1 : 2)) {
    band_sums_->clear();
    return band_sums_->packed();
  }
  const Microphones& array = survey().microphones;
  if (has_changed) steer();
  cross_->leave_out(array);
  FormParameters forms = describe_forms();
  forms.loading =
      static_cast<float>(options_.loading.value_or(loading_for(array.working(), blocks)));
  Address source = cross_->sums();
  if (is(SpectralMethod::mvdr)) source = cross_->factor(forms.loading);
  if (is(SpectralMethod::music)) source = cross_->find_basis();

  const bool is_relative = is(SpectralMethod::music);
  const auto count = static_cast<int>(mapped_bins_.size());
  for (int first = 0; first < count; first += bins_at_once_) {
    forms.bins = std::min(bins_at_once_, count - first);
    const Address numbers = bin_numbers_ + first * sizeof(int32_t);
    const Address maps = map_bins({forms, numbers, steering_, forms_, maps_}, source);
    if (is_relative) kernels().run("find_peaks", kTile, forms.bins, {maps}, {peaks_}, forms);
    kernels().run("weigh_bins", 1, forms.bins, {cross_->levels(), peaks_, numbers}, {weights_},
                  BinWeightParameters{forms.bins, forms.first_bin, is_relative ? 1 : 0,
                                      is_relative ? 1 : 1 / static_cast<float>(blocks)});
    band_sums_->add(maps, weights_, first, forms.bins, is(SpectralMethod::srp_phat) ? -FLT_MAX : 0);
  }
  const Address maps = band_sums_->packed();
  if (tones_) tones_->add_to(maps, options_.bins, sources(microphones()));
  return maps;
}

Address SpectralMap::map_bins(const BinMaps& bins, Address matrices) const {
  const int working = survey().microphones.working();
  if (eigenvectors_) {
    if (is(SpectralMethod::functional)) {
      eigenvectors_->map_functional(bins, working, energies_, options_.exponent);
    } else {
      eigenvectors_->map_orthogonal(bins, working, sources(working));
    }
    return bins.maps;
  }
  const FormParameters& shape = bins.shape;
  kernels().run("make_forms", shape.pitch, microphones() * shape.bins,
                {matrices, cross_->levels(), bins.numbers}, {bins.forms}, shape);
  kernels().run("evaluate_forms", kTile, shape.bins * points() / kTile,
                {bins.forms, bins.steering, bins.numbers}, {bins.maps}, shape);
  if (damas_) {
    damas_->solve(bins, sources_);
  } else if (is(SpectralMethod::clean_sc)) {
    clean(shape, bins.numbers);
  } else {
    return bins.maps;
  }
  return sources_;
}

// The host never learns when a bin is done. Its items then return at once.
void SpectralMap::clean(const FormParameters& forms, Address numbers) const {
  kernels().compute().fill(clean_states_, std::byte{0}, forms.bins * sizeof(CleanState));
  kernels().clear(sources_, forms.bins * points());
  const int steps = options_.iterations.value_or(2 * survey().microphones.working());
  for (int step = 0; step < steps; ++step) {
    if (step > 0)
      kernels().run("take_component", kTile, forms.bins * points() / kTile,
                    {clean_states_, steering_, numbers}, {maps_}, forms);
    kernels().run("find_peaks", kTile, forms.bins, {maps_}, {peaks_}, forms);
    kernels().run("pick_component", 1, forms.bins, {peaks_, steering_, numbers},
                  {forms_, clean_states_, sources_},
                  CleanParameters{forms, step, static_cast<float>(options_.damping)});
  }
}

}  // namespace headrace::beam
