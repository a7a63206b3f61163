# Build it in the checkout: docker build --file docker/Dockerfile --tag sherdlab .
FROM python:3.11-slim-bookworm AS build
# cpu or gpu
ARG DEVICE=cpu
# Add train for retraining, which brings torch.
ARG EXTRAS=cluster
RUN python -m venv /opt/sherdlab
ENV PATH=/opt/sherdlab/bin:$PATH
WORKDIR /source
COPY . .
RUN sh docker/install.sh "$DEVICE" "$EXTRAS"

FROM python:3.11-slim-bookworm
RUN useradd --create-home --uid 1000 sherdlab && install --directory --owner sherdlab /data
COPY --from=build /opt/sherdlab /opt/sherdlab
COPY docker/health.py /opt/health.py
ENV PATH=/opt/sherdlab/bin:$PATH PYTHONUNBUFFERED=1
# Where the GPU build keeps CUDA and cuDNN
ENV NVIDIA_LIBRARIES=/opt/sherdlab/lib/python3.11/site-packages/nvidia
ENV LD_LIBRARY_PATH=$NVIDIA_LIBRARIES/cu13/lib:$NVIDIA_LIBRARIES/cudnn/lib
USER sherdlab
WORKDIR /data
VOLUME /data
EXPOSE 9090
HEALTHCHECK --interval=20s --timeout=15s --start-period=300s CMD ["python", "/opt/health.py"]
CMD ["sherdlab", "serve", "--host", "0.0.0.0", "--port", "9090"]
