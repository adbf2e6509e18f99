"""Video forecasting in the See.4C protocol: releases, files, footage and scores."""
