"""What every game is built from. Nothing in here is public interface."""
