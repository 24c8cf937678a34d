"""The move-scoring network: trained with torch, played without it."""
