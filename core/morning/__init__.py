"""Today's files against the saved model: its forecasts, their alarms and their causes."""
