"""Why a result moved. Nothing here can change a verdict."""
