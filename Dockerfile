FROM golang:1.26-alpine AS build
WORKDIR /src
ENV CGO_ENABLED=0 GOWORK=off
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN go build -trimpath -ldflags='-s -w' -o /out/cairn ./cmd/cairn \
 && CAIRN_MODEL_DIR=/out/model /out/cairn fetch

FROM alpine:3.22
# New volumes take the owner of the folder that they are mounted on.
RUN apk add --no-cache ca-certificates git openssh-client \
 && adduser -D -u 10001 cairn \
 && mkdir /config /data /repos && chown cairn /config /data /repos
COPY --from=build /out/cairn /usr/local/bin/cairn
COPY --from=build --chown=cairn /out/model /model
USER cairn
ENV CAIRN_DATA_DIR=/data CAIRN_MODEL_DIR=/model
ENTRYPOINT ["cairn"]
