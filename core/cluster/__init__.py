"""Where a run happens, and training on Dask's workers. `site` and `message` import no Dask."""
