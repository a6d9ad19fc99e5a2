# From the repository's root: docker build -f deploy/Dockerfile -t awda .
FROM golang:1.26 AS build
WORKDIR /src
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /awda ./cmd/awda

# The image needs AWDA_DATABASE_URL. It has PostgreSQL's clients, for backups, and no server.
FROM debian:trixie-slim
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates postgresql-client && rm -rf /var/lib/apt/lists/*
COPY --from=build /awda /usr/local/bin/awda
USER nobody
ENV AWDA_LISTEN=0.0.0.0:8080
EXPOSE 8080
ENTRYPOINT ["awda"]
CMD ["serve"]
