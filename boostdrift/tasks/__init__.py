"""What a model is asked to predict, and how its predictions are checked and scored."""
