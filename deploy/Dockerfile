# One image for all six services. Build it from the repository's root.
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ENV CGO_ENABLED=0 GOWORK=off
RUN go build -trimpath -pgo=deploy/crossfit.pgo -o /out/crossfit ./services/cmd/crossfit && go run ./deploy/functions/prebuild /out/functions

# OpenTofu and k6 are installed with micromamba on first use, into the cache on the service's volume.
FROM mambaorg/micromamba:2
USER root
RUN apt-get update \
    && apt-get install -y --no-install-recommends ansible-core ca-certificates curl fio nodejs npm openssh-client procps python3-pip tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --home-dir /data --create-home crossfit
COPY --from=build /out /opt/crossfit
# The toolchain builds users' functions in Go.
COPY --from=build /usr/local/go /usr/local/go
USER 10001
ENV PATH=/opt/crossfit:/usr/local/go/bin:$PATH HOME=/data CROSSFIT_HOME=/data/home CROSSFIT_CACHE=/data/cache MAMBA_ROOT_PREFIX=/data/mamba
WORKDIR /data
ENTRYPOINT ["crossfit"]
CMD ["serve"]
