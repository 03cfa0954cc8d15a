"""The Overfitting view: would the model work on rows that it has not seen?"""
