#!/usr/bin/env bash
# Builds the release archives and their checksums into dist/.
set -euo pipefail
cd "$(dirname "$0")/.."
version=${VERSION:-$(git describe --tags --always --dirty)}
platforms=${PLATFORMS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64}

rm -rf dist
common=dist/common
mkdir -p $common/completions
for shell in bash zsh fish; do
  bin/crossfit completion $shell > $common/completions/crossfit.$shell
done
go run ./deploy/functions/prebuild $common/functions
cp -R README.md CHANGELOG.md docs examples xk6-crossfit $common/

for platform in $platforms; do
  name=crossfit_${version}_${platform/\//_}
  echo "Building $name"
  cp -R $common "dist/$name"
  CGO_ENABLED=0 GOWORK=off GOOS=${platform%/*} GOARCH=${platform#*/} go build -trimpath -pgo=deploy/crossfit.pgo -o "dist/$name/crossfit" \
    -ldflags "-s -w -X github.com/crossfit-bench/crossfit/services/cli.version=$version" ./services/cmd/crossfit
  tar -C dist -czf "dist/$name.tar.gz" "$name"
  rm -r "dist/$name"
done
rm -r $common
(cd dist && shasum -a 256 -- *.tar.gz > SHA256SUMS)
