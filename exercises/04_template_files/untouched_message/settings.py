MESSAGE = "Dear {{ first_name }}, the figures are ready to sign off."
