"""Rating prediction and recommendation, with help from likes and clicks."""
