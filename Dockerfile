FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN make build VERSION=$VERSION

# This base has root certificates, a writable /tmp to spill to, and an unprivileged user.
FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /src/rowdelta /usr/local/bin/rowdelta
WORKDIR /data
ENTRYPOINT ["rowdelta"]
