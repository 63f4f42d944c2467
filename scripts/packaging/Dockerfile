# One image for the control plane and for PoPs, with no base image. Its context is dist/: "make image" builds both.

# There is no shell to make a folder with.
FROM scratch AS folders
WORKDIR /data

FROM scratch
ARG TARGETARCH
COPY linux-$TARGETARCH/edgehop linux-$TARGETARCH/edgehop-edge /usr/bin/
COPY --from=folders --chown=65532:65532 /data /data
ENV PATH=/usr/bin EDGEHOP_DATA=/data TMPDIR=/data
USER 65532:65532
WORKDIR /data
VOLUME /data
# 443 is for HTTPS, once that is turned on. HTTP/3 takes the same port over UDP.
EXPOSE 443 443/udp 4222 8080 8081
CMD ["edgehop", "serve", "--listen=:8081", "--edge-listen=:8080"]
