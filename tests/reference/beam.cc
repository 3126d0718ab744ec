#include "reference/beam.h"

#include <algorithm>
#include <complex>

namespace headrace::reference {
namespace {

using beam::SpectralMethod;
using Vector = std::vector<std::complex<double>>;
using Matrix = std::vector<Vector>;

std::complex<double> inner(const Vector& a, const Vector& b) {
  std::complex<double> sum;
  for (size_t i = 0; i < a.size(); ++i) sum += std::conj(a[i]) * b[i];
  return sum;
}

Vector times(const Matrix& matrix, const Vector& vector) {
  Vector product(vector.size());
  for (size_t i = 0; i < vector.size(); ++i) {
    for (size_t j = 0; j < vector.size(); ++j) product[i] += matrix[i][j] * vector[j];
  }
  return product;
}

Vector over(Vector vector, double divisor) {
  for (auto& value : vector) value /= divisor;
  return vector;
}

void add_outer(Matrix& matrix, const Vector& vector, double factor) {
  for (size_t i = 0; i < vector.size(); ++i) {
    for (size_t j = 0; j < vector.size(); ++j)
      matrix[i][j] += factor * vector[i] * std::conj(vector[j]);
  }
}

// Gauss-Jordan, which needs no pivoting on a positive definite matrix.
Vector solve(Matrix matrix, Vector vector) {
  for (size_t pivot = 0; pivot < vector.size(); ++pivot) {
    for (size_t row = 0; row < vector.size(); ++row) {
      if (row == pivot) continue;
      const auto factor = matrix[row][pivot] / matrix[pivot][pivot];
      for (size_t j = 0; j < vector.size(); ++j) matrix[row][j] -= factor * matrix[pivot][j];
      vector[row] -= factor * vector[pivot];
    }
  }
  for (size_t i = 0; i < vector.size(); ++i) vector[i] /= matrix[i][i];
  return vector;
}

Matrix cross_spectrum(const Sound& sound, int bin, const beam::SpectralOptions& options) {
  const size_t size = sound.front().size();
  const int blocks = (static_cast<int>(sound.size()) - options.block) / options.hop + 1;
  Matrix matrix(size, Vector(size));
  for (int start = 0; start < blocks * options.hop; start += options.hop) {
    Vector spectrum(size);
    for (size_t m = 0; m < size; ++m) {
      for (int n = 0; n < options.block; ++n)
        spectrum[m] +=
            sound[start + n][m] * std::polar(std::sqrt(2.0) / options.block,
                                             -2 * std::numbers::pi * bin * n / options.block);
      if (options.method == SpectralMethod::srp_phat) spectrum[m] /= std::abs(spectrum[m]);
    }
    add_outer(matrix, spectrum, 1.0 / blocks);
  }
  return matrix;
}

double beam_power(const Matrix& matrix, const Vector& transfer) {
  return inner(transfer, times(matrix, transfer)).real() / std::norm(inner(transfer, transfer));
}

std::vector<double> conventional(Matrix matrix, const std::vector<Vector>& transfers,
                                 bool removes_diagonal) {
  const auto size = static_cast<double>(matrix.size());
  for (size_t m = 0; removes_diagonal && m < matrix.size(); ++m) matrix[m][m] = 0;
  std::vector<double> map(transfers.size());
  for (size_t i = 0; i < map.size(); ++i)
    map[i] = beam_power(matrix, transfers[i]) * (removes_diagonal ? size / (size - 1) : 1);
  return map;
}

std::vector<double> mvdr(Matrix matrix, const std::vector<Vector>& transfers, double loading) {
  double added = 0;
  for (size_t m = 0; m < matrix.size(); ++m)
    added += loading * matrix[m][m].real() / static_cast<double>(matrix.size());
  for (size_t m = 0; m < matrix.size(); ++m) matrix[m][m] += added;
  std::vector<double> map(transfers.size());
  std::ranges::transform(transfers, map.begin(), [&](const Vector& a) {
    return 1 / inner(a, solve(matrix, a)).real() - added / inner(a, a).real();
  });
  return map;
}

std::vector<double> music(Matrix matrix, const std::vector<Vector>& transfers,
                          const beam::SpectralOptions& options) {
  std::vector<double> map(transfers.size(), 1 + options.min_divisor);
  for (int source = 0; source < options.sources.value_or(1); ++source) {
    Vector strongest(matrix.size(), 1);
    for (int step = 0; step < 200; ++step) {
      strongest = times(matrix, strongest);
      strongest = over(strongest, std::sqrt(inner(strongest, strongest).real()));
    }
    for (size_t i = 0; i < map.size(); ++i)
      map[i] -=
          std::norm(inner(strongest, transfers[i])) / inner(transfers[i], transfers[i]).real();
    add_outer(matrix, strongest, -inner(strongest, times(matrix, strongest)).real());
  }
  for (double& value : map) value = 1 / value;
  const double peak = std::ranges::max(map);
  for (double& value : map) value /= peak;
  return map;
}

std::vector<double> clean_sc(Matrix matrix, const std::vector<Vector>& transfers,
                             const beam::SpectralOptions& options) {
  std::vector<double> map(transfers.size());
  for (int step = 0; step < options.iterations; ++step) {
    const std::vector<double> dirty = conventional(matrix, transfers, false);
    const auto point = std::max_element(dirty.begin(), dirty.end()) - dirty.begin();
    const Vector& a = transfers[point];
    map[point] += options.damping * dirty[point];
    add_outer(matrix, over(times(matrix, a), inner(a, a).real() * dirty[point]),
              -options.damping * dirty[point]);
  }
  return map;
}

std::vector<double> damas(const Matrix& matrix, const std::vector<Vector>& transfers,
                          const beam::SpectralOptions& options) {
  std::vector<double> dirty = conventional(matrix, transfers, options.removes_diagonal);
  for (double& value : dirty) value = std::max(value, 0.0);
  std::vector<double> map = dirty;
  for (int sweep = 0; sweep < options.iterations; ++sweep) {
    for (size_t i = 0; i < map.size(); ++i) {
      const Vector& a = transfers[i];
      map[i] = 0;
      double rest = dirty[i];
      for (size_t j = 0; j < map.size(); ++j)
        rest -= map[j] * std::norm(inner(a, transfers[j]) / inner(a, a));
      map[i] = std::max(rest, 0.0);
    }
  }
  return map;
}

struct Eigenpair {
  double value = 0;
  Vector vector;
};

// Strongest first. A matrix that is squared again and again leaves only its strongest eigenvector.
std::vector<Eigenpair> eigenpairs(Matrix matrix) {
  const auto length = [](const Vector& vector) { return std::sqrt(inner(vector, vector).real()); };
  std::vector<Eigenpair> pairs;
  while (pairs.size() < matrix.size()) {
    Matrix power = matrix;
    for (int step = 0; step < 16; ++step) {
      const Matrix before = power;
      const double scale = std::pow(length(std::ranges::max(before, {}, length)), 2);
      for (size_t i = 0; i < power.size(); ++i) {
        for (size_t j = 0; j < power.size(); ++j) power[i][j] = inner(before[j], before[i]) / scale;
      }
    }
    Vector vector = std::ranges::max(power, {}, length);
    for (auto& value : vector) value = std::conj(value);
    vector = over(vector, length(vector));
    pairs.push_back({inner(vector, times(matrix, vector)).real(), vector});
    add_outer(matrix, vector, -pairs.back().value);
  }
  return pairs;
}

std::vector<double> orthogonal(const Matrix& matrix, const std::vector<Vector>& transfers,
                               const beam::SpectralOptions& options) {
  const std::vector<Eigenpair> pairs = eigenpairs(matrix);
  std::vector<double> map(transfers.size());
  for (int source = 0; source < options.sources; ++source) {
    Matrix own(matrix.size(), Vector(matrix.size()));
    add_outer(own, pairs[source].vector, 1);
    const std::vector<double> dirty = conventional(own, transfers, options.removes_diagonal);
    map[std::max_element(dirty.begin(), dirty.end()) - dirty.begin()] +=
        pairs[source].value / static_cast<double>(matrix.size());
  }
  return map;
}

std::vector<double> functional(const Matrix& matrix, const std::vector<Vector>& transfers,
                               double exponent) {
  Matrix root(matrix.size(), Vector(matrix.size()));
  for (const auto& [value, vector] : eigenpairs(matrix))
    add_outer(root, vector, std::pow(value, 1 / exponent));
  std::vector<double> map(transfers.size());
  std::ranges::transform(transfers, map.begin(), [&](const Vector& a) {
    const double energy = inner(a, a).real();
    return std::pow(inner(a, times(root, a)).real() / energy, exponent) / energy;
  });
  return map;
}

std::vector<Vector> transfers_at(int bin, const beam::Survey& survey, int block) {
  std::vector<Vector> transfers;
  for (const beam::Target& target : survey.targets) {
    Vector& transfer = transfers.emplace_back();
    for (const beam::Arrival& arrival : survey.microphones.arrivals_from(target))
      transfer.push_back(std::polar(
          arrival.gain, -2 * std::numbers::pi * bin * survey.rate / block * arrival.seconds));
  }
  return transfers;
}

std::vector<double> map_of_bin(const Matrix& matrix, const std::vector<Vector>& transfers,
                               const beam::SpectralOptions& options) {
  switch (options.method) {
    case SpectralMethod::mvdr: return mvdr(matrix, transfers, options.loading.value_or(0));
    case SpectralMethod::music: return music(matrix, transfers, options);
    case SpectralMethod::clean_sc: return clean_sc(matrix, transfers, options);
    case SpectralMethod::damas: return damas(matrix, transfers, options);
    case SpectralMethod::orthogonal: return orthogonal(matrix, transfers, options);
    case SpectralMethod::functional: return functional(matrix, transfers, options.exponent);
    default: return conventional(matrix, transfers, options.removes_diagonal);
  }
}

}  // namespace

std::vector<double> time_map(const Sound& sound, const beam::Survey& survey,
                             bool removes_diagonal) {
  const auto sample = [&](double time, size_t m) {
    return time >= 0 && time < static_cast<double>(sound.size())
               ? sound[static_cast<size_t>(time)][m]
               : 0;
  };
  std::vector<double> map;
  for (const beam::Target& target : survey.targets) {
    const std::vector<beam::Arrival> arrivals = survey.microphones.arrivals_from(target);
    const double flight = target.place.length() / survey.microphones.speed_of_sound * survey.rate;
    double total = 0;
    for (size_t n = 0; n < sound.size(); ++n) {
      double sum = 0;
      double squares = 0;
      for (size_t m = 0; m < arrivals.size(); ++m) {
        const double time = static_cast<double>(n) + arrivals[m].seconds * survey.rate + flight -
                            std::round(flight);
        const double whole = std::floor(time);
        const double term = std::lerp(sample(whole, m), sample(whole + 1, m), time - whole) *
                            arrivals[m].gain / beam::energy_of(arrivals);
        sum += term;
        squares += removes_diagonal ? term * term : 0;
      }
      total += std::max(0.0, sum * sum - squares);
    }
    map.push_back(total / static_cast<double>(sound.size()));
  }
  return map;
}

std::vector<double> spectral_map(const Sound& sound, const beam::Survey& survey,
                                 const beam::SpectralOptions& options) {
  const bool is_signed = options.method == SpectralMethod::srp_phat;
  const double share =
      is_signed || options.method == SpectralMethod::music ? 1.0 / options.bins.count : 1;
  std::vector<double> total(survey.targets.size());
  for (int bin = options.bins.first; bin < options.bins.first + options.bins.count; ++bin) {
    const std::vector<Vector> transfers = transfers_at(bin, survey, options.block);
    const std::vector<double> map =
        map_of_bin(cross_spectrum(sound, bin, options), transfers, options);
    for (size_t i = 0; i < map.size(); ++i)
      total[i] += share * (is_signed ? map[i] : std::max(map[i], 0.0));
  }
  return total;
}

std::vector<double> damas_gains(const Sound& sound, const beam::Survey& survey,
                                const beam::SpectralOptions& options,
                                const std::vector<double>& sources) {
  const std::vector<Vector> transfers = transfers_at(options.bins.first, survey, options.block);
  Matrix left = cross_spectrum(sound, options.bins.first, options);
  for (size_t i = 0; i < sources.size(); ++i) add_outer(left, transfers[i], -sources[i]);
  const auto size = static_cast<double>(left.size());
  double squares = 0;
  for (size_t m = 0; m < left.size(); ++m) {
    left[m][m] = 0;
    squares += inner(left[m], left[m]).real();
  }
  std::vector<double> gains = conventional(left, transfers, true);
  for (size_t i = 0; i < gains.size(); ++i) {
    const double to_true_location = inner(transfers[i], transfers[i]).real() / size;
    gains[i] = gains[i] * to_true_location - 2 * std::sqrt(squares) / (size * size);
  }
  return gains;
}

}  // namespace headrace::reference
