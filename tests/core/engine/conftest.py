from support.kernel_cache import empty_cache

__all__ = ["empty_cache"]
